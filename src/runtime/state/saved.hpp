#pragma once

// A Session's states as bytes. The format is version 1, and little-endian:
//
//   `MLNSTATE`, the version and the size of the index as uint32s
//   the index: an `Index` of saved.cpp, in the encoding of <mln/sdk/native/serialization.hpp>
//   the bytes of every run of every state, in the order of the index
//   the BLAKE2b-256 hash of all the above
//
// What lies between a state's runs is zero, so the unused part of a cache takes no room.

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "runtime/state/table.hpp"

namespace Mln {

class SavedState {
 public:
  using Bytes = std::span<const std::uint8_t>;

  /// Points into `states`, which must not change meanwhile.
  SavedState(const M::StateContext& states, const std::set<ArtifactDigest>& artifacts);

  [[nodiscard]] std::uint64_t size() const;
  /// Hands all the bytes to `sink`, in pieces, each with its offset.
  void write(const std::function<void(std::uint64_t, Bytes)>& sink) const;

 private:
  std::vector<std::byte> head_;
  std::vector<Bytes> runs_;
};

/// Makes `states` what was saved, or changes nothing if it throws. A state that keeps its size
/// keeps its storage, so that handles to it stay good.
///
/// Throws Diagnostic E3093 if `saved` is something else or damaged, E3094 if it is of a later
/// version, and E3095 if it was saved with other `artifacts`.
void restore_states(M::StateContext& states, SavedState::Bytes saved,
                    const std::set<ArtifactDigest>& artifacts);

}  // namespace Mln
