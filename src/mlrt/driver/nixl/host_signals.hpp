#pragma once

#include <array>
#include <csignal>
#include <exception>
#include <functional>
#include <mutex>

#include "base/thread.hpp"

namespace M::Nixl {

/// The host's thread-local variables come out of this too.
inline constexpr std::size_t kThreadStackBytes = std::size_t{8} << 20;

/// Runs `start_ucx` so that the host's signals stay the host's.
///
/// As it loads, UCX takes over five signals and the loading thread's alternate stack. The threads
/// that it starts inherit their maker's mask, which on a thread of ours blocks the host's signals.
inline void sparing_host_signals(const std::function<void()>& start_ucx) {
  // Handlers are the whole process's: a second thread would find UCX's, and put those back.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  constexpr std::array kTaken{SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGHUP};
  std::array<struct sigaction, kTaken.size()> actions{};
  for (std::size_t i = 0; i < kTaken.size(); ++i) ::sigaction(kTaken[i], nullptr, &actions[i]);
  std::exception_ptr failure;
  {
    const Mln::Thread thread("mlrt-nixl", kThreadStackBytes, [&] {
      stack_t stack{};
      ::sigaltstack(nullptr, &stack);
      try {
        start_ucx();
      } catch (...) {
        failure = std::current_exception();
      }
      ::sigaltstack(&stack, nullptr);  // A sanitizer frees the one that it finds.
    });
  }
  for (std::size_t i = 0; i < kTaken.size(); ++i) ::sigaction(kTaken[i], &actions[i], nullptr);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace M::Nixl
