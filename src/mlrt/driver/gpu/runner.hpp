#pragma once

#include "mlrt/driver/gpu/planner.hpp"
#include "mlrt/driver/gpu/recording_cache.hpp"
#include "mlrt/driver/gpu/timeline.hpp"

namespace M::Gpu {

/// Has one submission at a time on the device, since the next may depend on its success. Failures
/// go to the submission's timelines, and none is thrown. Any thread may call.
class Runner final : public RunningWork, public std::enable_shared_from_this<Runner> {
 public:
  explicit Runner(Context& context);

  /// Only when it is idle. Blocks for the submission's waits, and launches its first batches.
  /// Returns whether its timelines will see to the rest; if not, someone must call `settle`.
  [[nodiscard]] bool start(const Submission& submission);

  void poll() override;
  void settle() override;
  [[nodiscard]] bool is_idle() const { return is_idle_; }

 private:
  template <typename Action>
  void attempt(FirstFailure& kept, const Action& action) const noexcept;
  [[nodiscard]] bool has_more_to_launch() const;
  void launch_ahead();
  void retire_oldest();
  /// Runs what is left, and tells the timelines.
  void complete();
  void tell(std::span<const TimePoint> signals) const;

  Backend& backend_;
  std::mutex mutex_;
  Planner planner_;
  RecordingCache recordings_;
  std::atomic<bool> is_idle_{true};
  const Mln::Diagnostic out_of_memory_;  // made while there is some

  // Of the submission in hand.
  std::vector<TimePoint> signals_;
  const Cancellation* cancellation_ = nullptr;
  std::vector<DispatchTime>* times_ = nullptr;
  FirstFailure failure_;  // after which nothing more is launched
  std::span<const Batch> batches_;
  std::vector<Recording*> launched_;
  std::size_t retired_ = 0;
  std::size_t dispatches_timed_ = 0;
  std::int64_t launch_time_ns_ = 0;
};

}  // namespace M::Gpu
