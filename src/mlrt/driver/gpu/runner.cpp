#include "mlrt/driver/gpu/runner.hpp"

#include <algorithm>

#include "mlrt/driver/errors.hpp"

namespace M::Gpu {
namespace {

constexpr Mln::Error kOutOfHostMemory{3510, "out of memory"};

}  // namespace

Runner::Runner(Context& context)
    : backend_(context.backend()),
      planner_(context),
      recordings_(context.backend()),
      out_of_memory_(Mln::diagnostic(kOutOfHostMemory)) {}

template <typename Action>
void Runner::attempt(FirstFailure& kept, const Action& action) const noexcept try {
  try {
    action();
  } catch (const Mln::Diagnostic& failure) {
    kept.keep(failure);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    kept.keep(Mln::diagnostic(DriverErrors::kVendorFailed, backend_.info().uri(), failure.what()));
  }
} catch (const std::bad_alloc&) {
  kept.keep_out_of_memory();
}

bool Runner::start(const Submission& submission) {
  FirstFailure failed_wait;
  attempt(failed_wait, [&] {
    for (const TimePoint& wait : submission.waits) wait.timeline->wait(wait.value);
  });

  const std::lock_guard lock(mutex_);
  cancellation_ = submission.cancellation;
  times_ = submission.dispatch_times;
  failure_ = std::move(failed_wait);
  batches_ = {};
  launched_.clear();
  retired_ = dispatches_timed_ = 0;
  if (!failure_ && submission.commands != nullptr) {
    attempt(failure_, [&] {
      signals_.assign(submission.signals.begin(), submission.signals.end());
      backend_.require_usable();
      planner_.plan(static_cast<const GpuCommandBuffer&>(*submission.commands), submission.bindings,
                    times_ != nullptr);
      recordings_.select(planner_.batches(), planner_.shape());
      launched_.reserve(planner_.batches().size());
      batches_ = planner_.batches();
      launch_ahead();
    });
  }
  if (launched_.empty()) {
    tell(submission.signals);
    return true;
  }
  is_idle_ = false;
  return !has_more_to_launch() && std::ranges::all_of(signals_, [&](const TimePoint& signal) {
    auto* timeline = dynamic_cast<GpuTimeline*>(signal.timeline);
    return timeline != nullptr && timeline->watch(shared_from_this());
  });
}

void Runner::poll() {
  if (is_idle_ || backend_.is_abandoned()) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || is_idle_ || has_more_to_launch()) return;
  bool has_ended = true;
  attempt(failure_, [&] { has_ended = launched_.back()->has_ended(); });
  if (has_ended) complete();
}

void Runner::settle() {
  const std::lock_guard lock(mutex_);
  if (!is_idle_) complete();
}

bool Runner::has_more_to_launch() const {
  return !failure_ && launched_.size() < batches_.size();
}

void Runner::launch_ahead() {
  // Two keep the device busy, and leave little to wait for after a cancellation. A timed batch
  // goes alone, since its times are counted from its launch.
  const std::size_t depth = times_ != nullptr ? 1 : cancellation_ != nullptr ? 2 : batches_.size();
  while (has_more_to_launch() && launched_.size() - retired_ < depth) {
    if (cancellation_ != nullptr) cancellation_->raise_if_requested();
    Recording& recording = recordings_.recording_of(launched_.size(), batches_[launched_.size()]);
    if (times_ != nullptr) launch_time_ns_ = host_time_ns();
    recording.launch();
    launched_.push_back(&recording);
  }
}

void Runner::retire_oldest() {
  Recording& recording = *launched_[retired_++];
  recording.wait();
  if (times_ == nullptr) return;
  const std::vector<std::int64_t> stamps = recording.timestamps();
  for (std::size_t at = 0; at < stamps.size(); at += 2) {
    DispatchTime& time = times_->emplace_back(planner_.dispatches()[dispatches_timed_++]);
    time.start_ns = launch_time_ns_ + stamps[at];
    time.end_ns = launch_time_ns_ + stamps[at + 1];
  }
}

void Runner::complete() {
  while (retired_ < launched_.size()) {
    attempt(failure_, [&] {
      retire_oldest();
      launch_ahead();
    });
  }
  attempt(failure_, [&] { planner_.check_statuses(); });
  // First, because a timeline may be destroyed as soon as it is raised.
  for (const TimePoint& signal : signals_) {
    if (auto* timeline = dynamic_cast<GpuTimeline*>(signal.timeline)) timeline->forget(*this);
  }
  is_idle_ = true;
  tell(signals_);
}

void Runner::tell(std::span<const TimePoint> signals) const {
  for (const TimePoint& signal : signals) {
    if (failure_) {
      signal.timeline->fail(failure_.diagnostic() ? *failure_.diagnostic() : out_of_memory_);
    } else {
      signal.timeline->signal(signal.value);
    }
  }
}

}  // namespace M::Gpu
