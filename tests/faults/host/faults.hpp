#pragma once

// Which call fails. The state is the process's, as `operator new` has no place for any other.

#include <atomic>
#include <cstdint>

namespace Faults {

enum class Kind {
  None,
  Memory,        ///< `operator new`, and the Runtime's own `malloc` and anonymous `mmap`.
  System,        ///< Its calls on files, its `dlopen` and its `pthread_create`.
  Interruption,  ///< A read or a write gives EINTR, and then moves half of its bytes.
  Descriptors,   ///< A real `ulimit -n`, which also reaches Wasmtime and the loader.
  AddressSpace,  ///< Likewise `ulimit -v`.
};

/// Call number `index` of that kind fails, counted from 0 over all threads. If the fault `lasts`,
/// so do all later ones.
void arm(Kind kind, std::int64_t index, bool lasts);
void disarm();
/// Whether a call has failed since `arm`.
[[nodiscard]] bool has_struck();

/// Counts a call, and tells whether it must fail.
[[nodiscard]] bool strikes(Kind kind);

/// Counts as a call for each amount of room that a limit can leave the next step, and sets the
/// limit if one of them strikes.
void offer_limits();

/// Set once a Vulkan driver shares `operator new`. It would not survive a failure.
inline std::atomic<bool> has_vulkan{false};

}  // namespace Faults
