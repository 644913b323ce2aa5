#include "mlrt/graphrt/hal/host.hpp"

#include <algorithm>

#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {

Host::Host(SharedResources& shared)
    : shared_(shared),
      arena_(shared),
      timeline_(device().create_timeline()),
      queue_(device().create_queue()) {}

void Host::end_call() {
  wait_for_all();
  arena_.end_call();
}

void Host::abandon_call() {
  // The timeline may have failed for good. A new one also tells when the queue has drained.
  auto fresh = device().create_timeline();
  const TimePoint drained{fresh.get(), ++submitted_};
  queue_->submit({.signals = {&drained, 1}});
  fresh->wait(drained.value);
  timeline_ = std::move(fresh);
  end_call();
}

Ref<Hal::DeviceBuffer> Host::allocate_temporary(CallSite site, std::size_t size) {
  auto temporary = make<Hal::DeviceBuffer>(Buffer());
  temporary->block = arena_.acquire(site, size);
  temporary->buffer = temporary->block != nullptr
                          ? temporary->block->memory.slice(0, size)
                          : shared_.allocate_activations(size, MemoryKind::Device);
  log(CallLog::Operation::Kind::Allocate, temporary.get(), size);
  return temporary;
}

Buffer Host::hand_over(Hal::DeviceBuffer& buffer) {
  if (Arena::Block*& block = buffer.root().block) {
    arena_.give_away(*block);
    block = nullptr;
  }
  return buffer.buffer;
}

Ref<Hal::Commands> Host::begin_recording() {
  const auto free = std::ranges::find(recordings_, 0, &Hal::Recording::id);
  Hal::Recording& recording =
      free != recordings_.end()
          ? *free
          : recordings_.emplace_back(Hal::Recording{device().create_command_buffer()});
  auto commands = make<Hal::Commands>(recording);
  recording.id = ++recordings_lent_;
  recording.commands->reset();
  return commands;
}

void Host::submit(const Hal::Fence* wait, Hal::Fence* signal, Hal::Commands& commands,
                  std::span<const BufferRange> table,
                  std::span<const Ref<Hal::DeviceBuffer>> held) {
  order(wait, nullptr);
  // Waiting for the submission before adds no delay, but skips this one if that one fails.
  const TimePoint previous{timeline_.get(), submitted_};
  const TimePoint done{timeline_.get(), submitted_ + 1};
  auto* times =
      log_ != nullptr ? add_to_log(CallLog::Operation::Kind::Execute, nullptr, 0) : nullptr;
  in_flight_.emplace_back(done.value, &commands);
  for (const auto& buffer : held) in_flight_.emplace_back(done.value, buffer.get());
  queue_->submit({{&previous, 1}, &commands.recorder(), table, {&done, 1}, cancellation_, times});
  submitted_ = done.value;
  order(nullptr, signal);
  retire();
}

void Host::order(const Hal::Fence* wait, Hal::Fence* signal) const {
  const std::uint64_t point = std::max(point_of(wait), submitted_);
  if (signal != nullptr) signal->point = point;
}

std::uint64_t Host::point_of(const Hal::Fence* fence) {
  if (fence == nullptr) return 0;
  if (!fence->point) raise_failed("it waits for work that it has not started");
  return *fence->point;
}

void Host::wait_for(std::uint64_t point) {
  timeline_->wait(point);
  retire();
}

void Host::retire() {
  const std::uint64_t reached = timeline_->value();
  while (!in_flight_.empty() && in_flight_.front().first <= reached) in_flight_.pop_front();
}

std::vector<DispatchTime>* Host::add_to_log(CallLog::Operation::Kind kind,
                                            Hal::DeviceBuffer* buffer, std::uint64_t bytes) {
  const auto identity = reinterpret_cast<std::uintptr_t>(buffer ? &buffer->root() : nullptr);
  log_->operations.push_back({kind, host_time_ns(), identity, bytes});
  return log_->times_dispatches ? &log_->operations.back().dispatches : nullptr;
}

}  // namespace M::GraphRT
