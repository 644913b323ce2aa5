#include "mlrt/graphrt/hal/schedule.hpp"

#include <algorithm>
#include <chrono>

namespace M::GraphRT {
namespace {

// A waiting step holds its temporaries, so a long chain or a loop must not be laid out in full.
constexpr std::size_t kMostSteps = 64;
constexpr std::uint64_t kMostBytesAhead = std::uint64_t{128} << 20;
/// Whatever their size: two branches, each of a primitive and the dispatches before and after it.
constexpr std::size_t kFewestSteps = 6;

/// A Cancellation can be requested from a signal handler, so it wakes nobody.
constexpr std::chrono::milliseconds kCancellationPoll{1};

}  // namespace

Schedule::~Schedule() {
  if (mailbox_->is_inherited()) return;
  std::unique_lock lock(mailbox_->mutex);
  mailbox_->changed.wait(lock, [this] { return mailbox_->ended == mailbox_->started; });
}

Milestone Schedule::add(std::unique_ptr<Step> step, Milestone after) {
  if (is_empty() && mailbox_->is_inherited()) mailbox_ = std::make_shared<Mailbox>();
  entries_.push_back({std::move(step), std::move(after), make<Ticket>(), allocated_});
  return {0, {entries_.back().ticket}};
}

bool Schedule::is_full() const {
  if (entries_.size() < kFewestSteps) return false;
  return entries_.size() >= kMostSteps ||
         allocated_ - entries_.front().allocated_before > kMostBytesAhead;
}

bool Schedule::advance_first(const Timeline& timeline, bool on_host) {
  if (on_host) awaited_point_.reset();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->step->runs_on_host() != on_host || !entry->after.settle()) continue;
    if (const std::uint64_t needed = entry->after.point; on_host && timeline.value() < needed) {
      awaited_point_ = std::min(awaited_point_.value_or(needed), needed);
    } else if (const auto point = entry->step->advance()) {
      entry->ticket->is_done = true;
      entry->ticket->point = *point;
      entries_.erase(entry);
      return true;
    }
  }
  return false;
}

bool Schedule::advance(const Timeline& timeline) {
  bool progressed = false;
  // Primitives go first, because on the CPU a submission holds this thread until it has run.
  while (advance_first(timeline, true) || advance_first(timeline, false)) progressed = true;
  return progressed;
}

void Schedule::wait(const Timeline& timeline, const Cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->raise_if_requested();
  std::unique_lock lock(mailbox_->mutex);
  const std::uint64_t seen = mailbox_->ended;
  lock.unlock();

  if (advance(timeline)) return;
  if (awaited_point_) return timeline.wait(*awaited_point_);
  if (std::ranges::any_of(entries_, [](const Entry& entry) { return entry.step->help(); })) return;

  lock.lock();
  const auto has_news = [&] { return mailbox_->ended != seen; };
  if (cancellation == nullptr) return mailbox_->changed.wait(lock, has_news);
  mailbox_->changed.wait_for(lock, kCancellationPoll, has_news);
}

void Schedule::abandon() {
  for (const Entry& entry : entries_) {
    entry.step->abandon();
    entry.ticket->is_done = true;
  }
  entries_.clear();
}

}  // namespace M::GraphRT
