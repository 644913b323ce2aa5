#include "mlrt/driver/gpu/timeline.hpp"

#include <algorithm>
#include <utility>

namespace M::Gpu {

std::uint64_t GpuTimeline::value() const {
  std::unique_lock lock(mutex_);
  if (const auto work = work_) {
    lock.unlock();
    work->poll();
    lock.lock();
  }
  if (failure_) failure_.raise();
  return reached_;
}

void GpuTimeline::wait(std::uint64_t value) const {
  std::unique_lock lock(mutex_);
  while (reached_ < value) {
    if (failure_) failure_.raise();
    // Whatever was to raise it is gone.
    if (backend_.is_abandoned()) backend_.require_usable();
    if (const auto work = work_) {
      lock.unlock();
      work->settle();
      lock.lock();
    } else {
      changed_.wait(lock);
    }
  }
}

void GpuTimeline::signal(std::uint64_t value) {
  const std::lock_guard lock(mutex_);
  if (!failure_) reached_ = std::max(reached_, value);
  changed_.notify_all();
}

void GpuTimeline::fail(const Mln::Diagnostic& failure) {
  const std::lock_guard lock(mutex_);
  failure_.keep(failure);
  changed_.notify_all();
}

bool GpuTimeline::watch(std::shared_ptr<RunningWork> work) {
  const std::lock_guard lock(mutex_);
  if (work_) return false;
  work_ = std::move(work);
  changed_.notify_all();
  return true;
}

void GpuTimeline::forget(const RunningWork& work) {
  const std::lock_guard lock(mutex_);
  if (work_.get() == &work) work_.reset();
}

}  // namespace M::Gpu
