// Debian's libc++ for Wasm is built with the stack protector, and its wasi-libc without.

#include <cstdint>

extern "C" {

__attribute__((weak)) std::uintptr_t __stack_chk_guard = 0xff0a0000;

__attribute__((weak, noreturn)) void __stack_chk_fail() {
  __builtin_trap();
}
}
