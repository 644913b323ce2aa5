#pragma once

// The bytecode does not wait for a host primitive, but runs ahead to find other branches. What it
// asks for meanwhile waits here, until the fences that it names allow it.

#include <unistd.h>

#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include <mlrt/device.hpp>

#include "mlrt/graphrt/hal/milestone.hpp"

namespace M::GraphRT {

/// A submission to the device, or a call of a host primitive. Only the context's thread uses it.
class Step {
 public:
  virtual ~Step() = default;

  /// Whether it needs the device to have finished its inputs, not only to have been given them.
  [[nodiscard]] virtual bool runs_on_host() const { return false; }
  /// Starts it, or sees how far it is. Once done, returns `Ticket::point`. Throws its failure.
  [[nodiscard]] virtual std::optional<std::uint64_t> advance() = 0;
  /// Does its work now, if that has been waiting for a thread.
  [[nodiscard]] virtual bool help() { return false; }
  /// The graph's call is over, though this is not done.
  virtual void abandon() {}
};

/// How the threads that run host primitives tell a context of their end.
struct Mailbox {
  /// In the child of a `fork` those threads are gone, and one may have left the mutex locked.
  [[nodiscard]] bool is_inherited() const { return getpid() != process; }

  const pid_t process = getpid();
  std::mutex mutex;
  std::condition_variable changed;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
};

class Schedule {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  /// Waits for the primitives of abandoned calls, since their code may go away with the Program.
  ~Schedule();

  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  [[nodiscard]] const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }

  /// `step` may start at `after`. Returns its end.
  [[nodiscard]] Milestone add(std::unique_ptr<Step> step, Milestone after);

  void note_allocation(std::size_t bytes) { allocated_ += bytes; }
  /// Whether the bytecode is so far ahead that it should wait.
  [[nodiscard]] bool is_full() const;

  /// Starts and ends what it can, and returns whether any step was done.
  bool advance(const Timeline& timeline);
  /// Returns once there has been progress, or to have the caller look again. Must not be empty.
  void wait(const Timeline& timeline, const Cancellation* cancellation);

  /// Skips what has not started, and leaves the rest to end by itself.
  void abandon();

 private:
  struct Entry {
    std::unique_ptr<Step> step;
    Milestone after;
    Ref<Ticket> ticket;
    std::uint64_t allocated_before;
  };

  /// Returns whether one was done.
  bool advance_first(const Timeline& timeline, bool on_host);

  std::list<Entry> entries_;
  std::uint64_t allocated_ = 0;
  /// The earliest point that a host primitive was last seen to wait for.
  std::optional<std::uint64_t> awaited_point_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
};

}  // namespace M::GraphRT
