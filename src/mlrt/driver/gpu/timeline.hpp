#pragma once

#include <condition_variable>
#include <mutex>

#include "mlrt/driver/first_failure.hpp"
#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// Work that is on the device, and ends with no more help from the host.
class RunningWork {
 public:
  virtual ~RunningWork() = default;
  /// If it has ended, raises or fails its timelines. Never blocks.
  virtual void poll() = 0;
  /// Waits for its end, and does the same.
  virtual void settle() = 0;
};

/// A timeline whose reader asks the device itself. A thread that did so for it would cost each call
/// two more wake-ups.
class GpuTimeline final : public Timeline {
 public:
  explicit GpuTimeline(const Backend& backend) : backend_(backend) {}

  std::uint64_t value() const override;
  void wait(std::uint64_t value) const override;
  void signal(std::uint64_t value) override;
  void fail(const Mln::Diagnostic& failure) override;

  /// Makes readers look after `work`, which will raise this. False if they already look
  /// after some.
  [[nodiscard]] bool watch(std::shared_ptr<RunningWork> work);
  void forget(const RunningWork& work);

 private:
  const Backend& backend_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::uint64_t reached_ = 0;
  FirstFailure failure_;
  std::shared_ptr<RunningWork> work_;
};

}  // namespace M::Gpu
