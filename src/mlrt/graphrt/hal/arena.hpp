#pragma once

#include <cstdint>
#include <list>
#include <unordered_set>

#include "mlrt/graphrt/hal/shared_resources.hpp"
#include "mlrt/graphrt/vm/native.hpp"

namespace M::GraphRT {

/// Keeps the memory of temporaries between calls, so that a call neither allocates nor faults.
///
/// The bytecode asks for temporaries and for results in the same words. The arena learns the
/// difference: a place whose block once left with a result is not served again.
class Arena {
 public:
  struct Block {
    Buffer memory;
    CallSite site{};
    bool is_in_use = false;
    /// The last call that needed a fair part of it.
    std::uint64_t last_needed = 0;
  };

  explicit Arena(const SharedResources& shared) : shared_(shared) {}

  /// At least `size` bytes, until the caller clears `is_in_use`. Null if `site` makes results.
  [[nodiscard]] Block* acquire(CallSite site, std::size_t size);

  /// Leaves the memory of `block` to whoever holds it.
  void forget(const Block& block);
  /// Likewise, for a block that leaves with a result.
  void give_away(const Block& block);

  /// Frees the blocks that recent calls have had little use for.
  void end_call();

 private:
  const SharedResources& shared_;
  std::list<Block> blocks_;
  std::unordered_set<CallSite> result_sites_;
  std::uint64_t calls_ = 0;
};

}  // namespace M::GraphRT
