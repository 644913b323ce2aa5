#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <mln/message.hpp>

namespace Mln {

/// Such as `1.5 MiB`.
[[nodiscard]] inline std::string size_text(std::uint64_t bytes) {
  constexpr std::array kUnits{"KiB", "MiB", "GiB"};
  if (bytes < 1024) return message("{} B", bytes);
  std::size_t unit = 0;
  std::uint64_t tenths = bytes * 10 / 1024;
  for (; tenths >= 10240 && unit + 1 < kUnits.size(); ++unit) tenths /= 1024;
  return message("{}.{} {}", tenths / 10, tenths % 10, kUnits[unit]);
}

}  // namespace Mln
