#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace Mln {

enum class DType {
  Float32,
  Float16,
  BFloat16,
  Int32,
  Int16,
  Int8,
  Int4,
  UInt64,
  UInt32,
  UInt8,
  UInt4,
  Int64,
  Bool,
};

/// The name that manifests and `mln inspect` use: `f32`, `bf16`, `u8`, `bool`...
[[nodiscard]] std::string_view dtype_name(DType dtype);

/// The inverse of `dtype_name`; empty for any other text.
[[nodiscard]] std::optional<DType> parse_dtype(std::string_view name);

/// Bits that one element takes in a buffer. `Bool` takes a whole byte.
[[nodiscard]] std::size_t bit_width(DType dtype);

[[nodiscard]] bool is_floating_point(DType dtype);

}  // namespace Mln
