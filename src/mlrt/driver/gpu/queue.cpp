#include "mlrt/driver/gpu/queue.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>

#include "base/thread.hpp"
#include "mlrt/driver/gpu/runner.hpp"

namespace M::Gpu {
namespace {

/// The vendor's shader compiler may run on it.
constexpr std::size_t kWorkerStackBytes = 8 << 20;

/// Whether waiting for it would return, or throw, at once.
bool is_decided(const TimePoint& point) {
  try {
    return point.timeline->value() >= point.value;
  } catch (const std::exception&) {
    return true;
  }
}

/// A Submission with its own copies of the spans.
struct Deferred {
  explicit Deferred(const Submission& original)
      : waits(original.waits.begin(), original.waits.end()),
        bindings(original.bindings.begin(), original.bindings.end()),
        signals(original.signals.begin(), original.signals.end()),
        submission(original) {
    buffers.reserve(bindings.size());
    for (BufferRange& range : bindings) {
      if (range.buffer != nullptr) range.buffer = &buffers.emplace_back(*range.buffer);
    }
    submission.waits = waits;
    submission.bindings = bindings;
    submission.signals = signals;
  }

  std::vector<TimePoint> waits;
  std::vector<BufferRange> bindings;
  std::vector<Buffer> buffers;
  std::vector<TimePoint> signals;
  Submission submission;
};

class Scheduler {
 public:
  explicit Scheduler(Context& context) : runner_(std::make_shared<Runner>(context)) {}

  ~Scheduler() {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_one();
    worker_.reset();
    runner_->settle();
  }

  void submit(const Submission& submission) {
    if (!has_backlog()) {
      runner_->poll();
      if (runner_->is_idle() && std::ranges::all_of(submission.waits, is_decided)) {
        if (!runner_->start(submission)) defer({});
        return;
      }
    }
    defer(submission);
  }

 private:
  bool has_backlog() {
    const std::lock_guard lock(mutex_);
    return !backlog_.empty();
  }

  void defer(const Submission& submission) {
    try {
      if (!worker_) worker_.emplace("mln-gpu-queue", kWorkerStackBytes, [this] { work(); });
      const std::lock_guard lock(mutex_);
      backlog_.emplace_back(submission);
    } catch (...) {
      // Nothing else would see it to its end.
      runner_->settle();
      throw;
    }
    changed_.notify_one();
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !backlog_.empty() || is_closing_; });
      if (backlog_.empty()) return;
      const Submission& next = backlog_.front().submission;
      lock.unlock();
      runner_->settle();
      std::ignore = runner_->start(next);
      runner_->settle();
      lock.lock();
      backlog_.pop_front();
    }
  }

  std::shared_ptr<Runner> runner_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first stays while the worker runs it.
  std::deque<Deferred> backlog_;
  bool is_closing_ = false;
  std::optional<Mln::Thread> worker_;
};

/// Keeps a forked child, and an exiting process, away from the Scheduler's thread and locks.
class GpuQueue final : public Queue {
 public:
  explicit GpuQueue(Context& context)
      : backend_(context.backend()), scheduler_(std::make_unique<Scheduler>(context)) {}

  ~GpuQueue() override {
    if (backend_.is_abandoned()) std::ignore = scheduler_.release();
  }

  void submit(const Submission& submission) override {
    if (!backend_.is_abandoned()) return scheduler_->submit(submission);
    try {
      if (submission.commands != nullptr) backend_.require_usable();
      for (const TimePoint& wait : submission.waits) wait.timeline->wait(wait.value);
      for (const TimePoint& signal : submission.signals) signal.timeline->signal(signal.value);
    } catch (const Mln::Diagnostic& failure) {
      for (const TimePoint& signal : submission.signals) signal.timeline->fail(failure);
    }
  }

 private:
  const Backend& backend_;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace

std::unique_ptr<Queue> create_queue(Context& context) {
  return std::make_unique<GpuQueue>(context);
}

}  // namespace M::Gpu
