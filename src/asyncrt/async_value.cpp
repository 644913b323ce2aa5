#include <asyncrt/async_value.hpp>

#include <iterator>
#include <new>

namespace M::Detail {
namespace {

constexpr Mln::Error kAbandoned{3502, "a promise was destroyed before it delivered its value"};

/// The continuations of one value. Each may settle another value, and so nest another Delivery.
class Delivery {
 public:
  explicit Delivery(std::vector<std::function<void()>> continuations)
      : continuations_(std::move(continuations)) {}
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() { innermost = outer_; }

  void run() {
    if (depth_ > kDeepest && hand_to_outer()) return;
    // NOLINTNEXTLINE(modernize-loop-convert): the list may grow meanwhile.
    for (std::size_t i = 0; i < continuations_.size(); ++i) std::exchange(continuations_[i], {})();
  }

 private:
  /// False if there is no memory for that. Whoever settles a value may be unable to throw.
  bool hand_to_outer() try {
    auto& later = outer_->continuations_;
    later.insert(later.end(), std::move_iterator(continuations_.begin()),
                 std::move_iterator(continuations_.end()));
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }

  /// Past this, a chain goes on in the loop of the outer one, since it would overflow the stack.
  static constexpr int kDeepest = 64;
  static inline thread_local Delivery* innermost = nullptr;

  std::vector<std::function<void()>> continuations_;
  Delivery* const outer_ = std::exchange(innermost, this);
  const int depth_ = outer_ != nullptr ? outer_->depth_ + 1 : 1;
};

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
  Delivery(std::move(continuations)).run();
}

void AsyncState::abandon() {
  if (is_ready()) return;
  std::exception_ptr error;
  try {
    error = std::make_exception_ptr(Mln::diagnostic(kAbandoned));
  } catch (const std::bad_alloc&) {
    error = std::current_exception();  // The caller is a destructor.
  }
  settle(std::move(error));
}

}  // namespace M::Detail
