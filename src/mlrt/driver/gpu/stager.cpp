#include "mlrt/driver/gpu/stager.hpp"

#include <algorithm>
#include <utility>

namespace M::Gpu {
namespace {

/// Some hundreds of microseconds on a PCIe bus, against tens for a submission.
constexpr std::uint64_t kLegBytes = 4 << 20;

}  // namespace

void Stager::Leg::start(Step::Kind kind, std::initializer_list<Region> regions,
                        std::initializer_list<std::uint32_t> constants) {
  batch.clear();
  batch.add({kind}, regions, constants);
  recording->record(batch, nullptr);
  recording->launch();
  is_running = true;
}

void Stager::Leg::wait() {
  if (std::exchange(is_running, false)) recording->wait();
}

template <typename Work>
void Stager::transfer(const Work& work) {
  backend_.require_usable();
  const std::lock_guard lock(mutex_);
  std::exception_ptr failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  attempt(work);
  for (Leg& leg : legs_) attempt([&] { leg.wait(); });
  if (failure) std::rethrow_exception(failure);
}

void Stager::prepare() {
  if (is_prepared_) return;
  transfer([&] {
    if (!stream_) stream_ = backend_.create_stream();
    for (Leg& leg : legs_) {
      if (!leg.recording) leg.recording = stream_->create_recording();
      if (!leg.memory) leg.memory = backend_.allocate(kLegBytes, true);
    }
    is_prepared_ = true;
  });
}

Stager::Leg& Stager::leg_at(std::uint64_t offset) {
  Leg& leg = legs_[offset / kLegBytes % legs_.size()];
  leg.wait();
  return leg;
}

void Stager::read(const Region& source, const DeviceMemory::Drain& drain) {
  const auto size_at = [&](std::uint64_t offset) {
    return std::min(kLegBytes, source.length - offset);
  };
  const auto fetch = [&](std::uint64_t offset) {
    Leg& leg = leg_at(offset);
    const std::uint64_t size = size_at(offset);
    leg.start(Step::Kind::Copy, {source.part(offset, size), {leg.memory->handle, 0, size}});
  };
  transfer([&] {
    if (source.length != 0) fetch(0);
    for (std::uint64_t offset = 0; offset < source.length; offset += kLegBytes) {
      if (offset + kLegBytes < source.length) fetch(offset + kLegBytes);
      drain({leg_at(offset).memory->mapped, size_at(offset)});
    }
  });
}

void Stager::write(const Region& target, const DeviceMemory::Fill& fill) {
  transfer([&] {
    for (std::uint64_t offset = 0; offset < target.length; offset += kLegBytes) {
      Leg& leg = leg_at(offset);
      const std::uint64_t size = std::min(kLegBytes, target.length - offset);
      fill({leg.memory->mapped, size});
      leg.start(Step::Kind::Copy, {{leg.memory->handle, 0, size}, target.part(offset, size)});
    }
  });
}

void Stager::clear(const Region& target) {
  transfer([&] { leg_at(0).start(Step::Kind::Fill, {target}, {0}); });
}

}  // namespace M::Gpu
