#include "mlrt/driver/cpu/thread_state.hpp"

#include <pthread.h>

#include "mlrt/driver/errors.hpp"

namespace M::Cpu {
namespace {

/// The Compiler lets a dispatch take 256 KiB; the rest is for a kernel that it calls.
constexpr std::size_t kNeededStackKiB = 256 + 64;

/// 0 if unknown.
std::uintptr_t lowest_stack_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

}  // namespace

void require_stack(std::uint64_t needed_kib) {
  // Asked once, because for the main thread the answer comes from reading /proc.
  thread_local const std::uintptr_t lowest = lowest_stack_address();
  // On a fiber the difference is huge, or wraps around: the size of its stack is its owner's care.
  const auto left_kib =
      (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - lowest) >> 10;
  if (left_kib < needed_kib) {
    Mln::raise(Mln::diagnostic(DriverErrors::kStackTooSmall, left_kib, needed_kib)
                   .with_help("call from a thread with a stack of 1 MiB or more"));
  }
}

void require_stack_for_graphs() {
  require_stack(kNeededStackKiB);
}

}  // namespace M::Cpu
