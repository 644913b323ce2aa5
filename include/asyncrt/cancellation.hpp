#pragma once

#include <atomic>

#include <mln/error.hpp>

namespace M {

inline constexpr Mln::Error kCancelled{3500, "the call was cancelled"};

/// A request to stop, which long work polls. It must outlive the work that it is given to.
class Cancellation {
 public:
  /// Any thread may call this, and so may a signal handler.
  void request() noexcept { requested_.store(true, std::memory_order_relaxed); }

  /// Withdraws the request, before the next piece of work.
  void reset() noexcept { requested_.store(false, std::memory_order_relaxed); }

  [[nodiscard]] bool is_requested() const noexcept {
    return requested_.load(std::memory_order_relaxed);
  }

  /// Throws Diagnostic E3500 if there is a request.
  void raise_if_requested() const {
    if (is_requested()) Mln::raise(kCancelled);
  }

 private:
  std::atomic<bool> requested_{false};
};

}  // namespace M
