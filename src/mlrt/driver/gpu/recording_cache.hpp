#pragma once

#include <deque>
#include <list>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// The recordings of a queue's recent plans. They are found by their contents, because a graph
/// with a dynamic shape or a scalar argument records its commands anew for each call.
class RecordingCache {
 public:
  explicit RecordingCache(Backend& backend) : backend_(backend) {}

  /// Chooses the recordings for a plan. None may be running.
  void select(std::span<const Batch> batches, std::uint64_t shape);
  /// The recording for `batch`, which is number `index` of that plan. Ask for them in order.
  [[nodiscard]] Recording& recording_of(std::size_t index, const Batch& batch);

 private:
  struct Recorded {
    std::unique_ptr<Recording> recording;
    Batch batch{};
    bool is_valid = false;
  };

  struct Entry {
    std::uint64_t shape;
    /// Not a vector, since a Recording points at its batch.
    std::deque<Recorded> batches{};
  };

  Backend& backend_;
  std::unique_ptr<Stream> stream_;
  /// The selected one is first, and the least recently used last.
  std::list<Entry> entries_;
  Batch previous_;
  std::uint64_t epoch_ = 0;
};

}  // namespace M::Gpu
