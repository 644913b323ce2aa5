#include "mlrt/driver/gpu/recording_cache.hpp"

#include <algorithm>
#include <utility>

namespace M::Gpu {
namespace {

constexpr std::size_t kMaxEntries = 16;
/// A caller that holds one call's results during the next makes them alternate between two places.
constexpr std::size_t kMaxEntriesOfAShape = 2;

}  // namespace

void RecordingCache::select(std::span<const Batch> batches, std::uint64_t shape) {
  if (const std::uint64_t epoch = backend_.epoch(); std::exchange(epoch_, epoch) != epoch) {
    entries_.clear();
  }
  const auto choose = [&](auto entry) { entries_.splice(entries_.begin(), entries_, entry); };
  std::size_t alike = 0;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->shape != shape) continue;
    if (++alike == kMaxEntriesOfAShape ||
        std::ranges::equal(batches, entry->batches, {}, {}, &Recorded::batch)) {
      return choose(entry);
    }
  }
  if (entries_.size() == kMaxEntries) entries_.pop_back();
  entries_.push_front({shape});
}

Recording& RecordingCache::recording_of(std::size_t index, const Batch& batch) {
  std::deque<Recorded>& batches = entries_.front().batches;
  if (!stream_) stream_ = backend_.create_stream();
  if (index == batches.size()) batches.push_back({stream_->create_recording()});
  Recorded& recorded = batches[index];
  if (recorded.is_valid && recorded.batch == batch) return *recorded.recording;

  const bool was_valid = std::exchange(recorded.is_valid, false);
  std::swap(previous_, recorded.batch);
  recorded.batch = batch;
  recorded.recording->record(recorded.batch, was_valid ? &previous_ : nullptr);
  recorded.is_valid = true;
  return *recorded.recording;
}

}  // namespace M::Gpu
