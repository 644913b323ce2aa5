#pragma once

// What devices and GraphRT tell a profiler.

#include <array>
#include <cstdint>
#include <ctime>
#include <deque>
#include <string>
#include <vector>

namespace M {

class Executable;

/// The clock of every time here: `CLOCK_MONOTONIC`, in nanoseconds.
[[nodiscard]] inline std::int64_t host_time_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

/// What a device can tell. Queue and memory events need nothing of it: GraphRT sees them all.
struct ProfileSupport {
  bool executable_metadata = false;  ///< `Executable::functions` works.
  bool dispatch_times = false;       ///< `Submission::dispatch_times` is filled in.
};

struct FunctionInfo {
  std::string name;
  std::uint32_t constant_count = 0;
  std::uint32_t binding_count = 0;
};

/// A Dispatch that has run. A driver converts its device's ticks to the host's time.
struct DispatchTime {
  const Executable* executable;
  std::uint32_t function;
  std::array<std::uint32_t, 3> workgroups;
  std::uintptr_t tag;
  std::int64_t start_ns;
  std::int64_t end_ns;
};

/// What a call of a graph asked of its device.
struct CallLog {
  struct Operation {
    enum class Kind {
      Execute,
      Barrier,
      Read,            ///< Of constants into a buffer.
      Allocate,        ///< A temporary or a result, in the queue's order.
      AllocateAtOnce,  ///< Outside the queue.
      Release,
      Upload,    ///< Of a tensor from the host, or from another device.
      Download,  ///< Of a tensor to the host.
    };

    Kind kind;
    std::int64_t time_ns;
    /// Tells apart the buffers that exist at one time.
    std::uintptr_t buffer = 0;
    std::uint64_t bytes = 0;
    std::vector<DispatchTime> dispatches{};  ///< Of an `Execute`.
    std::int64_t end_ns = 0;                 ///< Of an `Upload` or a `Download`.
  };

  /// Set it only for a device with `ProfileSupport::dispatch_times`.
  bool times_dispatches = false;
  /// Not a vector, since a device may still be adding to one when the next is logged.
  std::deque<Operation> operations{};
};

}  // namespace M
