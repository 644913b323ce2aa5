#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace Mln::Compiler {

/// A way in which checkpoints store numbers.
struct ElementFormat {
  /// As safetensors spells it.
  std::string_view name;
  std::size_t bytes;
  /// Fills `values` from `source`, which may be unaligned.
  void (*decode)(const std::uint8_t* source, std::span<float> values);
};

/// Null if there is no decoder for `name`.
[[nodiscard]] const ElementFormat* find_element_format(std::string_view name);

}  // namespace Mln::Compiler
