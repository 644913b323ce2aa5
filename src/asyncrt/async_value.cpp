#include <asyncrt/async_value.hpp>

namespace M::Detail {
namespace {

constexpr Mln::Error kAbandoned{3502, "a promise was destroyed before it delivered its value"};

}  // namespace

bool AsyncState::is_ready() const {
  const std::lock_guard lock(mutex_);
  return ready_;
}

void AsyncState::await() const {
  std::unique_lock lock(mutex_);
  settled_.wait(lock, [this] { return ready_; });
  if (error_) std::rethrow_exception(error_);
}

void AsyncState::when_ready(std::function<void()> continuation) {
  {
    const std::lock_guard lock(mutex_);
    if (!ready_) {
      continuations_.push_back(std::move(continuation));
      return;
    }
  }
  continuation();
}

void AsyncState::settle(std::exception_ptr error) {
  std::vector<std::function<void()>> continuations;
  {
    const std::lock_guard lock(mutex_);
    ready_ = true;
    error_ = std::move(error);
    continuations.swap(continuations_);
  }
  settled_.notify_all();
  for (const auto& continuation : continuations) continuation();
}

void AsyncState::abandon() {
  if (!is_ready()) settle(std::make_exception_ptr(Mln::diagnostic(kAbandoned)));
}

}  // namespace M::Detail
