#include "mlrt/graphrt/hal/host.hpp"

#include <algorithm>
#include <utility>

#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {

class Host::WaitingSubmission final : public Step {
 public:
  WaitingSubmission(Host& host, Hal::Commands& commands, std::span<const BufferRange> table,
                    std::span<Hal::DeviceBuffer* const> held)
      : host_(host),
        commands_(&commands),
        table_(table.begin(), table.end()),
        held_(held.begin(), held.end()),
        owners_(held.begin(), held.end()) {}

  std::optional<std::uint64_t> advance() override {
    return host_.enqueue(*commands_, table_, held_);
  }

 private:
  Host& host_;
  Ref<Hal::Commands> commands_;
  std::vector<BufferRange> table_;
  std::vector<Hal::DeviceBuffer*> held_;
  std::vector<Ref<Hal::DeviceBuffer>> owners_;
};

void Host::raise_not_signalled() {
  raise_failed("it waits for work that it has not started");
}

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
  schedule_.abandon();
  needs_new_timeline_ = true;
  // Work that is going well must end with its call, even if there is no memory for what follows.
  try {
    timeline_->wait(submitted_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the call has its failure.
  }
  renew_timeline();
}

void Host::renew_timeline() {
  auto fresh = device().create_timeline();
  const TimePoint drained{fresh.get(), submitted_ + 1};
  queue_->submit({.signals = {&drained, 1}});
  fresh->wait(drained.value);
  timeline_ = std::move(fresh);
  submitted_ = drained.value;
  needs_new_timeline_ = false;
  end_call();
}

Ref<Hal::DeviceBuffer> Host::allocate_temporary(CallSite site, std::size_t size) {
  auto temporary = make<Hal::DeviceBuffer>(Buffer());
  temporary->block = arena_.acquire(site, size);
  temporary->buffer = temporary->block != nullptr
                          ? temporary->block->memory.slice(0, size)
                          : shared_.allocate_activations(size, MemoryKind::Device);
  schedule_.note_allocation(size);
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

void Host::withdraw(Hal::DeviceBuffer& buffer) {
  if (const Arena::Block* block = std::exchange(buffer.root().block, nullptr)) {
    arena_.forget(*block);
  }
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
                  std::span<const BufferRange> table, std::span<Hal::DeviceBuffer* const> held) {
  if (!schedule_.is_empty()) [[unlikely]] {
    return schedule(std::make_unique<WaitingSubmission>(*this, commands, table, held), wait,
                    signal);
  }
  static_cast<void>(milestone_of(wait));
  enqueue(commands, table, held);
  order(nullptr, signal);
}

void Host::schedule(std::unique_ptr<Step> step, const Hal::Fence* wait, Hal::Fence* signal) {
  Milestone after;
  after.join(milestone_of(wait));
  Milestone end = schedule_.add(std::move(step), std::move(after));
  if (signal != nullptr) signal->milestone = std::move(end);
  schedule_.advance(*timeline_);
  while (schedule_.is_full()) schedule_.wait(*timeline_, cancellation_);
}

std::uint64_t Host::enqueue(Hal::Commands& commands, std::span<const BufferRange> table,
                            std::span<Hal::DeviceBuffer* const> held) {
  // Waiting for the submission before adds no delay, but skips this one if that one fails.
  const TimePoint previous{timeline_.get(), submitted_};
  const TimePoint done{timeline_.get(), submitted_ + 1};
  auto* times =
      log_ != nullptr ? add_to_log(CallLog::Operation::Kind::Execute, nullptr, 0) : nullptr;
  in_flight_.emplace_back(done.value, &commands);
  for (Hal::DeviceBuffer* buffer : held) in_flight_.emplace_back(done.value, buffer);
  queue_->submit({{&previous, 1}, &commands.recorder(), table, {&done, 1}, cancellation_, times});
  submitted_ = done.value;
  retire();
  return submitted_;
}

void Host::order(const Hal::Fence* wait, Hal::Fence* signal) const {
  // In place, since every call of a graph passes here several times.
  const Milestone* earlier = milestone_of(wait);
  if (signal == nullptr) return;
  if (!signal->milestone) signal->milestone.emplace();
  signal->milestone->point = std::max(signal->milestone->point, submitted_);
  signal->milestone->join(earlier);
}

bool Host::has_reached(Milestone& milestone) {
  schedule_.advance(*timeline_);
  return milestone.settle() && timeline_->value() >= milestone.point;
}

void Host::wait_for(Milestone& milestone) {
  while (!milestone.settle()) schedule_.wait(*timeline_, cancellation_);
  timeline_->wait(milestone.point);
  retire();
}

void Host::wait_for_all() {
  while (!schedule_.is_empty()) schedule_.wait(*timeline_, cancellation_);
  timeline_->wait(submitted_);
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
