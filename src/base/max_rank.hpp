#pragma once

#include <cstddef>

namespace Mln {

/// Of any tensor, wherever it comes from.
inline constexpr std::size_t kMaxRank = 16;

}  // namespace Mln
