#pragma once

#include <algorithm>
#include <cstddef>

#include <mln/package.hpp>

namespace Mln::Package {

inline constexpr std::size_t kPieceBytes = std::size_t{2} << 20;

/// Calls `use(offset, bytes)` on each piece of `payload` in turn, with one piece in memory at most.
template <typename Use>
void for_each_piece(const Payload& payload, const Use& use) {
  for (std::size_t offset = 0; offset < payload.size(); offset += kPieceBytes) {
    const Payload piece = payload.slice(offset, std::min(kPieceBytes, payload.size() - offset));
    use(offset, piece.bytes());
    piece.evict();
  }
}

}  // namespace Mln::Package
