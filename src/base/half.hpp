#pragma once

// Conversions of the 16-bit float formats, which round to nearest even.

#include <bit>
#include <cstdint>

namespace Mln {

[[nodiscard]] inline float f16_to_float(std::uint16_t bits) {
  return static_cast<float>(std::bit_cast<_Float16>(bits));
}

[[nodiscard]] inline std::uint16_t float_to_f16(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}

[[nodiscard]] inline float bf16_to_float(std::uint16_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
}

}  // namespace Mln
