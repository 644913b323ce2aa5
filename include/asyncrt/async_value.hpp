#pragma once

// A value that another thread delivers. It starts pending and moves once, to a result or an error.

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <asyncrt/thread_pool.hpp>

namespace M {
namespace Detail {

class AsyncState {
 public:
  [[nodiscard]] bool is_ready() const;
  /// Blocks while pending, and throws the error if there is one.
  void await() const;
  void when_ready(std::function<void()> continuation);
  /// Only once it is ready.
  [[nodiscard]] const std::exception_ptr& error() const { return error_; }
  /// `error` is null for a result.
  void settle(std::exception_ptr error);
  /// Settles with E3502, unless already settled.
  void abandon();

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable settled_;
  bool ready_ = false;
  std::exception_ptr error_;
  std::vector<std::function<void()>> continuations_;
};

template <typename T>
struct AsyncResult : AsyncState {
  std::optional<T> value;
};

}  // namespace Detail

template <typename T>
class Promise;

/// The value of work that has only an effect.
struct Done {};

/// The reading end. Copies share one value, and any thread may use them.
template <typename T>
class AsyncValue {
 public:
  [[nodiscard]] bool is_ready() const { return state_->is_ready(); }

  /// Blocks until ready, then returns the result or throws the error. The reference lives as long
  /// as any copy of this value. In a pool's task use `then`: blocking may hold the only worker.
  [[nodiscard]] const T& get() const {
    state_->await();
    return *state_->value;
  }

  /// The value of `function(result)`, which runs on the thread that delivers this value, or now if
  /// it is ready. An error skips `function` and passes on, as does whatever `function` throws.
  template <typename Function>
  [[nodiscard]] auto then(Function function) const {
    auto next = std::make_shared<Promise<std::invoke_result_t<Function&, const T&>>>();
    state_->when_ready([input = *this, next, function = std::move(function)]() mutable {
      next->fulfil([&] { return function(input.get()); });
    });
    return next->value();
  }

  /// Calls `observer(error)` when `then` would call its function, but also for an error. `error`
  /// is null for a result. `observer` must not throw.
  void when_ready(std::function<void(std::exception_ptr)> observer) const {
    state_->when_ready(
        [state = state_, observer = std::move(observer)] { observer(state->error()); });
  }

 private:
  friend class Promise<T>;
  explicit AsyncValue(std::shared_ptr<Detail::AsyncResult<T>> state) : state_(std::move(state)) {}

  std::shared_ptr<Detail::AsyncResult<T>> state_;
};

/// The writing end, for one thread. Only its first delivery counts; if it is destroyed without one,
/// the value becomes error E3502, so that nobody waits for ever.
template <typename T>
class Promise {
 public:
  Promise() = default;
  Promise(Promise&&) noexcept = default;
  Promise& operator=(Promise&&) = delete;
  ~Promise() {
    if (state_) state_->abandon();
  }

  [[nodiscard]] AsyncValue<T> value() const { return AsyncValue<T>(state_); }

  void set(T result) {
    fulfil([&] { return std::move(result); });
  }

  void fail(const Mln::Diagnostic& error) {
    fulfil([&]() -> T { throw error; });
  }

  /// Delivers what `compute()` returns or throws.
  template <typename Function>
  void fulfil(Function&& compute) {
    if (state_->is_ready()) return;
    std::exception_ptr error;
    try {
      state_->value.emplace(compute());
    } catch (...) {
      error = std::current_exception();
    }
    state_->settle(std::move(error));
  }

 private:
  std::shared_ptr<Detail::AsyncResult<T>> state_ = std::make_shared<Detail::AsyncResult<T>>();
};

/// The value of `function()`, computed on `pool`. If `cancellation` is requested before `function`
/// starts, it is skipped and the value is error E3500.
template <typename Function>
[[nodiscard]] auto async(ThreadPool& pool, Function function,
                         const Cancellation* cancellation = nullptr) {
  auto promise = std::make_shared<Promise<std::invoke_result_t<Function&>>>();
  pool.enqueue([promise, cancellation, function = std::move(function)]() mutable {
    promise->fulfil([&] {
      if (cancellation != nullptr) cancellation->raise_if_requested();
      return function();
    });
  });
  return promise->value();
}

}  // namespace M
