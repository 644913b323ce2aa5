#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <mlrt/device.hpp>

#include "mlrt/driver/first_failure.hpp"

namespace M::Cpu {

class CpuTimeline final : public Timeline {
 public:
  std::uint64_t value() const override {
    const std::lock_guard lock(mutex_);
    if (failure_) failure_.raise();
    return value_;
  }

  void wait(std::uint64_t value) const override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return value_ >= value || failure_; });
    if (value_ < value) failure_.raise();
  }

  void signal(std::uint64_t value) override {
    const std::lock_guard lock(mutex_);
    if (!failure_) value_ = std::max(value_, value);
    changed_.notify_all();
  }

  void fail(const Mln::Diagnostic& failure) override {
    const std::lock_guard lock(mutex_);
    failure_.keep(failure);
    changed_.notify_all();
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::uint64_t value_ = 0;
  FirstFailure failure_;
};

}  // namespace M::Cpu
