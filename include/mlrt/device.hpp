#pragma once

// The one interface to every kind of device. Work is recorded in a CommandBuffer, submitted to a
// Queue, and awaited on a Timeline. Failures throw Diagnostic.
//
// Devices, Executables and Timelines may be used from any thread; a Queue or a CommandBuffer from
// one at a time. A Device outlives everything that it made, except Buffers.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <mln/error.hpp>
#include <mlrt/buffer.hpp>
#include <mlrt/kernel_primitive.hpp>
#include <mlrt/profile.hpp>

namespace M {

struct DeviceInfo {
  std::string driver;
  std::string path;
  std::string name;  ///< For people.

  [[nodiscard]] std::string uri() const { return driver + "://" + path; }
};

/// Loaded device code.
class Executable {
 public:
  virtual ~Executable() = default;
  [[nodiscard]] virtual std::optional<std::uint32_t> find_function(std::string_view name) const = 0;
  /// By index. Only for a device with `ProfileSupport::executable_metadata`.
  [[nodiscard]] virtual std::vector<FunctionInfo> functions() const { return {}; }
};

/// An operand of a command. The Buffer object need only last for the call that is given it, but
/// its memory must stay alive until the command has run.
struct BufferRange {
  /// As a `length`: all that follows `offset`.
  static constexpr std::uint64_t kRest = ~std::uint64_t{0};

  /// Null to use entry `slot` of `Submission::bindings`, so that one recording serves many calls.
  const Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t length = kRest;
  std::uint32_t slot = 0;
};

/// One launch of a device function over a grid of workgroups.
struct Dispatch {
  const Executable* executable;  ///< Must stay alive until the command has run.
  std::uint32_t function;
  std::array<std::uint32_t, 3> workgroups;
  std::span<const std::uint32_t> constants;
  std::span<const BufferRange> bindings;
  std::uintptr_t tag = 0;  ///< Comes back in `DispatchTime::tag`.
};

/// Recorded commands, which may be submitted many times. Those between two barriers may overlap.
class CommandBuffer {
 public:
  virtual ~CommandBuffer() = default;

  /// Forgets the commands but keeps their storage: recording as many again allocates nothing.
  virtual void reset() = 0;

  virtual void dispatch(const Dispatch& dispatch) = 0;
  /// Repeats the low `pattern_size` bytes of `pattern`: 1, 2, 4 or 8.
  virtual void fill(const BufferRange& target, std::uint64_t pattern, std::size_t pattern_size) = 0;
  virtual void copy(const BufferRange& source, const BufferRange& target) = 0;
  /// Takes its own copy of `source`.
  virtual void update(std::span<const std::uint8_t> source, const BufferRange& target) = 0;
  virtual void barrier() = 0;

  /// Ends the recording. Only then may it be submitted.
  virtual void finish() = 0;
};

/// A counter that starts at 0 and only rises, as work completes. Once failed it stays failed.
class Timeline {
 public:
  virtual ~Timeline() = default;

  /// Throws the failure, if any.
  [[nodiscard]] virtual std::uint64_t value() const = 0;
  /// Blocks until `value` is reached, or throws the failure that prevents it.
  virtual void wait(std::uint64_t value) const = 0;

  virtual void signal(std::uint64_t value) = 0;
  virtual void fail(const Mln::Diagnostic& failure) = 0;
};

struct TimePoint {
  Timeline* timeline;
  std::uint64_t value;
};

/// The spans need only last for `Queue::submit`; what they point at, until the work has ended.
struct Submission {
  std::span<const TimePoint> waits;
  CommandBuffer* commands = nullptr;  ///< May be null.
  std::span<const BufferRange> bindings;
  std::span<const TimePoint> signals;
  const Cancellation* cancellation =
      nullptr;  ///< Stops the work: on the CPU, at the next dispatch.
  /// Null unless the device has `ProfileSupport::dispatch_times`. The queue adds each dispatch that
  /// has run, before it raises or fails `signals`.
  std::vector<DispatchTime>* dispatch_times = nullptr;
};

/// Runs submissions one after the other.
class Queue {
 public:
  /// Waits for the work that was submitted.
  virtual ~Queue() = default;

  /// Runs the commands once `waits` are reached, then raises `signals`. A failure of the work, or
  /// of a wait, is not thrown here: it fails the timelines of `signals`, and the queue carries on.
  ///
  /// May block: on the CPU the calling thread does the waiting and takes part in the work.
  virtual void submit(const Submission& submission) = 0;
};

enum class MemoryKind {
  Device,       ///< Fastest for the device; the host may be unable to map it.
  Zeroed,       ///< Likewise, and all zero. For state and arenas, which live long.
  HostVisible,  ///< Both sides can use it in place, and so can the CPU device.
};

class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  /// By default nothing, and asking for a profile is then an error.
  [[nodiscard]] virtual ProfileSupport profile_support() const { return {}; }

  /// Answers what a compiled graph asks, such as (`hal.executable.format`, `embedded-elf-x86_64`).
  /// (`mln.device`, `lost`) is 1 once a GPU must be opened anew.
  [[nodiscard]] virtual std::optional<std::int64_t> query(std::string_view category,
                                                          std::string_view key) const = 0;

  [[nodiscard]] virtual Buffer allocate(std::size_t size, MemoryKind kind) = 0;

  /// Whether commands can use `buffer` where it is. If not, copy it into an allocation.
  [[nodiscard]] virtual bool can_bind(const Buffer& buffer) const = 0;

  /// Loads `code`, and binds each primitive that it calls to the one of that name in `kernels`.
  /// Keeps none of the spans.
  [[nodiscard]] virtual std::unique_ptr<Executable> load_executable(
      std::string_view format, std::span<const std::uint8_t> code,
      std::span<const std::uint32_t> constants, std::span<const KernelPrimitive> kernels) = 0;

  [[nodiscard]] virtual std::unique_ptr<CommandBuffer> create_command_buffer() = 0;
  [[nodiscard]] virtual std::unique_ptr<Timeline> create_timeline() = 0;
  [[nodiscard]] virtual std::unique_ptr<Queue> create_queue() = 0;
};

}  // namespace M
