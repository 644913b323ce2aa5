#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "base/thread.hpp"

namespace Mln {

/// Calls `expire` from another thread once `timeout` has passed, unless it is destroyed first.
///
/// Wasm reads no clock, so something must wake up to interrupt it. A thread for each timed call
/// leaves none to idle between calls, or to be lost in a `fork`.
class Deadline {
 public:
  Deadline(std::chrono::nanoseconds timeout, std::function<void()> expire)
      : watch_(std::make_unique<Watch>(Clock::now() + timeout, std::move(expire))) {}
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() {
    // A child that the call's callback forked would wait for ever for the parent's thread.
    if (::getpid() != process_) {
      std::ignore = watch_.release();
      return;
    }
    const std::scoped_lock lock(watch_->mutex);
    watch_->is_withdrawn = true;
    watch_->changed.notify_one();
  }

  [[nodiscard]] bool has_passed() const { return watch_->has_passed; }

 private:
  using Clock = std::chrono::steady_clock;
  /// The host's thread-local variables come out of this too.
  static constexpr std::size_t kStackBytes = std::size_t{2} << 20;

  struct Watch {
    Watch(Clock::time_point end, std::function<void()> expire)
        : thread("mln-deadline", kStackBytes, [this, end, expire = std::move(expire)] {
            std::unique_lock lock(mutex);
            if (changed.wait_until(lock, end, [this] { return is_withdrawn; })) return;
            has_passed = true;
            expire();
          }) {}

    std::mutex mutex;
    std::condition_variable changed;
    bool is_withdrawn = false;
    std::atomic<bool> has_passed{false};
    Thread thread;  // last, so that it is joined first
  };

  pid_t process_ = ::getpid();
  std::unique_ptr<Watch> watch_;
};

}  // namespace Mln
