#pragma once

// What generated code expects of the thread that runs it.

#include <cstdint>

namespace M::Cpu {

/// Throws Diagnostic E3422 unless this thread has `needed_kib` of its stack left.
void require_stack(std::uint64_t needed_kib);

/// The same, if generated code could overflow this thread's stack.
void require_stack_for_graphs();

/// While it lives, this thread rounds to nearest, traps nothing and reads and writes subnormal
/// numbers as zero, whatever the host chose. IREE's runtime flushes too, and subnormals can make a
/// kernel a hundred times slower.
class ScopedFloatMode {
 public:
  ScopedFloatMode() : saved_(read()) {
    if (!is_ours(saved_)) write(kOurs);
  }
  ~ScopedFloatMode() {
    if (!is_ours(saved_)) write(saved_);
  }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kOurs = 0x9FC0;  // MXCSR: FTZ, DAZ, every exception masked.
  static constexpr std::uint64_t kStickyFlags = 0x3F;
  static std::uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(std::uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kOurs = 1 << 24;  // FPCR: FZ.
  static constexpr std::uint64_t kStickyFlags = 0;
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif
  static bool is_ours(std::uint64_t mode) { return (mode & ~kStickyFlags) == kOurs; }

  std::uint64_t saved_;
};

}  // namespace M::Cpu
