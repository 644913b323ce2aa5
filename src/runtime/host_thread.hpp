#pragma once

// The settings of the host's thread that an artifact's code cannot run under.

#include <pthread.h>

#include <cfenv>

namespace Mln {

/// While it lives, this thread has another floating-point environment.
class ScopedFloatEnvironment {
 public:
  explicit ScopedFloatEnvironment(const std::fenv_t* wanted) {
    std::fegetenv(&previous_);
    std::fesetenv(wanted);
  }
  ScopedFloatEnvironment(const ScopedFloatEnvironment&) = delete;
  ScopedFloatEnvironment& operator=(const ScopedFloatEnvironment&) = delete;
  ~ScopedFloatEnvironment() { std::fesetenv(&previous_); }

  [[nodiscard]] const std::fenv_t* previous() const { return &previous_; }

 private:
  std::fenv_t previous_{};
};

/// While it lives, floats round to nearest and trap nothing, as Wasm assumes, and `pthread_cancel`
/// waits, since its unwinding cannot cross Wasm frames.
class BorrowedThread {
 public:
  BorrowedThread() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  ~BorrowedThread() { pthread_setcancelstate(cancel_state_, nullptr); }

  [[nodiscard]] const std::fenv_t* host_floats() const { return floats_.previous(); }

 private:
  ScopedFloatEnvironment floats_{FE_DFL_ENV};
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace Mln
