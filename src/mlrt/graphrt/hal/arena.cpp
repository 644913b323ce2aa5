#include "mlrt/graphrt/hal/arena.hpp"

#include <algorithm>

namespace M::GraphRT {
namespace {

/// A prompt's large block goes early in the answer, yet graphs that take turns keep theirs.
constexpr std::uint64_t kIdleCalls = 16;
/// A block is needed by a request for at least this fraction of it.
constexpr std::size_t kFairPartDivisor = 4;
/// Room to grow, for a size that rises with every token. Untouched, it costs nothing.
constexpr std::size_t kHeadroomDivisor = 8;

}  // namespace

Arena::Block* Arena::acquire(CallSite site, std::size_t size) {
  if (result_sites_.contains(site)) return nullptr;
  Block* best = nullptr;
  for (Block& block : blocks_) {
    if (block.is_in_use || block.memory.size() < size) continue;
    if (best == nullptr || block.memory.size() < best->memory.size()) best = &block;
  }
  if (best == nullptr) {
    // The free blocks are all too small. They go first, so as not to add to the peak.
    blocks_.remove_if([](const Block& block) { return !block.is_in_use; });
    const std::size_t capacity = std::max(size, size + size / kHeadroomDivisor);
    best = &blocks_.emplace_back(Block{shared_.allocate_activations(capacity, MemoryKind::Zeroed)});
  }
  best->site = site;
  best->is_in_use = true;
  if (size >= best->memory.size() / kFairPartDivisor) best->last_needed = calls_;
  return best;
}

void Arena::forget(const Block& block) {
  blocks_.remove_if([&](const Block& other) { return &other == &block; });
}

void Arena::give_away(const Block& block) {
  result_sites_.insert(block.site);
  forget(block);
}

void Arena::end_call() {
  ++calls_;
  blocks_.remove_if([this](const Block& block) {
    return !block.is_in_use && calls_ - block.last_needed > kIdleCalls;
  });
}

}  // namespace M::GraphRT
