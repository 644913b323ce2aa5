// A parallel loop ends when its last index is done, not when every worker has arrived. A worker
// that is asleep, busy with a task or descheduled therefore delays nothing: its share is stolen.

#include <asyncrt/thread_pool.hpp>

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <list>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/thread.hpp"

namespace M {
namespace {

using namespace std::chrono_literals;

constexpr Mln::Error kCannotStart{3501, "cannot start {} threads: {}"};

/// Two cache lines, because x86 fetches them in pairs.
constexpr std::size_t kSeparation = 128;
/// Generated code alone may take 256 KiB, and tasks expect what a main thread has.
constexpr std::size_t kStackBytes = std::size_t{8} << 20;
/// Longer than the serial stretches of a plan. After it, a waiter offers its CPU to other threads.
constexpr auto kSpinTime = 20us;
/// Longer than the gap between two tokens, so that generating text makes no system call to wake.
constexpr auto kPollTime = 500us;
/// A claim takes this fraction of what is left: few claims at first, single indices at the end.
constexpr std::uint32_t kClaimDivisor = 3;

/// Paces a thread that polls.
class Backoff {
 public:
  /// Returns roughly how long it has been since the first call.
  std::chrono::nanoseconds pause() {
    if (waited_ > kSpinTime) {
      sched_yield();
    } else {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("isb");
#endif
      if (++spins_ % kSpinsPerClockRead != 0) return waited_;
    }
    const auto now = std::chrono::steady_clock::now();
    if (start_ == decltype(start_){}) start_ = now;
    return waited_ = now - start_;
  }

 private:
  static constexpr unsigned kSpinsPerClockRead = 64;
  unsigned spins_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::chrono::nanoseconds waited_{0};
};

struct alignas(8) Range {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
};

/// The indices of the current loop that are meant for one thread and that nobody has claimed.
class alignas(kSeparation) Share {
 public:
  enum class End { Front, Back };

  void assign(Range range) { range_.store(range, std::memory_order_release); }

  [[nodiscard]] bool is_empty() const { return range_.load(std::memory_order_relaxed).size() == 0; }

  /// Empty if nothing is left.
  Range claim(End end) {
    Range left = range_.load(std::memory_order_relaxed);
    while (left.size() != 0) {
      const auto size = static_cast<std::uint32_t>(Mln::ceil_div(left.size(), kClaimDivisor));
      const std::uint32_t cut = end == End::Front ? left.begin + size : left.end - size;
      Range taken{left.begin, cut};
      Range rest{cut, left.end};
      if (end == End::Back) std::swap(taken, rest);
      if (range_.compare_exchange_weak(left, rest, std::memory_order_acquire,
                                       std::memory_order_relaxed)) {
        return taken;
      }
    }
    return {};
  }

  std::atomic<bool> owner_is_asleep{false};

 private:
  std::atomic<Range> range_;
};

}  // namespace

class ThreadPool::Workers {
 public:
  explicit Workers(std::size_t threads) : shares_(threads) {
    try {
      for (std::size_t thread = 1; thread < threads; ++thread) {
        threads_.emplace_back("asyncrt", kStackBytes, [this, thread] { serve(thread); });
      }
    } catch (const Mln::Diagnostic& failure) {
      stop();
      Mln::raise(failure.with_help(Mln::message("ask for fewer than {}", threads)));
    } catch (const std::bad_alloc&) {
      stop();
      throw;
    }
  }
  ~Workers() { stop(); }

  [[nodiscard]] std::size_t thread_count() const { return shares_.size(); }
  [[nodiscard]] bool were_lost_in_fork() const { return getpid() != process_; }

  void run_loop(Range range, const void* body, RangeFunction function) {
    while (range.size() > 1 && thread_count() > 1) {
      if (!in_use_.exchange(true, std::memory_order_acquire)) {
        run_together(range, body, function);
        in_use_.store(false, std::memory_order_release);
        return;
      }
      const auto cut = static_cast<std::uint32_t>(range.begin + Mln::ceil_div(range.size(), 8));
      function(body, std::exchange(range.begin, cut), cut, 0);
    }
    if (range.size() != 0) function(body, range.begin, range.end, 0);
  }

  void enqueue(std::function<void()> task) {
    if (thread_count() == 1 || were_lost_in_fork()) return task();
    {
      const std::lock_guard lock(tasks_mutex_);
      tasks_.push_back(std::move(task));
      has_tasks_ = true;
    }
    ++alarm_;
    alarm_.notify_one();
  }

 private:
  void run_together(Range range, const void* body, RangeFunction function) {
    const std::size_t count = std::min<std::size_t>(range.size(), shares_.size());
    loop_.body = body;
    loop_.function = function;
    loop_.shares.store(count, std::memory_order_relaxed);
    loop_.unfinished.store(range.size(), std::memory_order_relaxed);

    const auto start_of = [&](std::size_t thread) {
      return static_cast<std::uint32_t>(range.begin + Mln::ceil_div(range.size() * thread, count));
    };
    for (std::size_t thread = count; thread-- > 0;) {
      shares_[thread].assign({start_of(thread), start_of(thread + 1)});
    }
    bool must_wake = false;
    for (std::size_t thread = 1; thread < count; ++thread) {
      auto& is_asleep = shares_[thread].owner_is_asleep;
      if (is_asleep.load(std::memory_order_relaxed)) must_wake |= is_asleep.exchange(false);
    }
    if (must_wake) wake_all();

    take_part(0);
    for (Backoff backoff; loop_.unfinished.load(std::memory_order_acquire) != 0;) backoff.pause();
  }

  void take_part(std::size_t thread) {
    drain(shares_[thread], Share::End::Front, thread);
    const std::size_t count = loop_.shares.load(std::memory_order_relaxed);
    for (std::size_t step = 1; step < count; ++step) {
      if (loop_.unfinished.load(std::memory_order_relaxed) == 0) return;
      drain(shares_[(thread + step) % count], Share::End::Back, thread);
    }
  }

  /// `loop_` may be read only while holding a claim, which keeps the loop from ending.
  void drain(Share& share, Share::End end, std::size_t thread) {
    std::uint32_t done = 0;
    for (Range range = share.claim(end); range.size() != 0; range = share.claim(end)) {
      loop_.function(loop_.body, range.begin, range.end, thread);
      done += range.size();
    }
    if (done != 0) loop_.unfinished.fetch_sub(done, std::memory_order_release);
  }

  void serve(std::size_t thread) {
    Share& share = shares_[thread];
    for (Backoff backoff;;) {
      const bool is_stopping = is_stopping_;  // Read first, so that no earlier task is missed.
      if (!share.is_empty()) {
        take_part(thread);
      } else if (has_tasks_) {
        run_task();
      } else if (is_stopping) {
        return;
      } else if (backoff.pause() < kPollTime) {
        continue;
      } else {
        sleep(share);
      }
      backoff = {};
    }
  }

  void run_task() {
    std::unique_lock lock(tasks_mutex_);
    if (tasks_.empty()) return;
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    has_tasks_ = !tasks_.empty();
    lock.unlock();
    task();
  }

  void sleep(Share& share) {
    const std::uint32_t alarm = alarm_;
    share.owner_is_asleep = true;
    if (share.is_empty() && !has_tasks_ && !is_stopping_) alarm_.wait(alarm);
    share.owner_is_asleep = false;
  }

  void wake_all() {
    ++alarm_;
    alarm_.notify_all();
  }

  void stop() {
    is_stopping_ = true;
    wake_all();
    threads_.clear();
  }

  struct alignas(kSeparation) Loop {
    const void* body = nullptr;
    RangeFunction function = nullptr;
    std::atomic<std::size_t> shares{0};
    std::atomic<std::uint32_t> unfinished{0};
  };

  Loop loop_;
  alignas(kSeparation) std::atomic<bool> in_use_{false};

  // Workers poll what follows, so a loop does not write it.
  alignas(kSeparation) std::vector<Share> shares_;
  std::list<Mln::Thread> threads_;
  const pid_t process_ = getpid();
  std::atomic<std::uint32_t> alarm_{0};
  std::atomic<bool> is_stopping_{false};
  std::atomic<bool> has_tasks_{false};
  std::mutex tasks_mutex_;
  std::deque<std::function<void()>> tasks_;
};

ThreadPool::ThreadPool(std::size_t threads) {
  if (threads > kMaxThreads) {
    Mln::raise(Mln::diagnostic(kCannotStart, threads, Mln::message("the limit is {}", kMaxThreads))
                   .with_help("ask for fewer threads"));
  }
  workers_ = std::make_unique<Workers>(threads == 0 ? available_concurrency() : threads);
}

ThreadPool::~ThreadPool() {
  // Joining threads that exist only in the parent would hang, and their state may be half written.
  if (workers_->were_lost_in_fork()) std::ignore = workers_.release();
}

std::size_t ThreadPool::thread_count() const {
  return workers_->thread_count();
}

void ThreadPool::enqueue(std::function<void()> task) {
  workers_->enqueue(std::move(task));
}

void ThreadPool::run_loop(std::uint32_t count, const void* body, RangeFunction function) {
  workers_->run_loop({0, count}, body, function);
}

}  // namespace M
