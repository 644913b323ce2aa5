#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace Mln::Compiler {

/// A way in which checkpoints store numbers: one by one, or in blocks that share a scale.
struct ElementFormat {
  static constexpr std::size_t kMaxElements = 256;

  /// As safetensors or GGUF spells it.
  std::string_view name;
  /// Of one block.
  std::size_t bytes;
  /// Fills `values` with whole blocks from `source`, which may be unaligned.
  void (*decode)(const std::uint8_t* source, std::span<float> values);
  /// In one block.
  std::size_t elements = 1;
};

/// Null if there is no decoder for `name`.
[[nodiscard]] const ElementFormat* find_element_format(std::string_view name);

}  // namespace Mln::Compiler
