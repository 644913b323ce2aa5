#pragma once

// Arithmetic on sizes that come from a file or a guest.

#include <cstdint>
#include <optional>
#include <span>

#include <mln/dtype.hpp>

namespace Mln {

/// Whether `[offset, offset + length)` lies inside `[0, size)`.
[[nodiscard]] constexpr bool in_bounds(std::uint64_t offset, std::uint64_t length,
                                       std::uint64_t size) {
  return offset <= size && length <= size - offset;
}

/// Empty on overflow.
[[nodiscard]] constexpr std::optional<std::uint64_t> checked_multiply(std::uint64_t a,
                                                                      std::uint64_t b) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

/// Empty if an extent is negative or the product overflows.
[[nodiscard]] constexpr std::optional<std::uint64_t> element_count(
    std::span<const std::int64_t> shape) {
  std::optional<std::uint64_t> count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || !count) return std::nullopt;
    count = checked_multiply(*count, static_cast<std::uint64_t>(extent));
  }
  return count;
}

[[nodiscard]] constexpr std::uint64_t ceil_div(std::uint64_t value, std::uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// Bytes of a dense tensor. Empty if an extent is negative or the size overflows.
[[nodiscard]] inline std::optional<std::uint64_t> byte_size(std::span<const std::int64_t> shape,
                                                            DType dtype) {
  const auto count = element_count(shape);
  const auto bits = count ? checked_multiply(*count, bit_width(dtype)) : std::nullopt;
  if (!bits) return std::nullopt;
  return ceil_div(*bits, 8);
}

}  // namespace Mln
