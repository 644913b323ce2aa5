#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace Mln::Compiler {

/// A tensor in a checkpoint file.
struct CheckpointTensor {
  std::string key;
  std::string file;
  /// The name of an `ElementFormat`. If there is one by that name, `size()` fits `shape`. Empty if
  /// the file records neither a dtype nor a shape.
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::span<const std::uint8_t> bytes;
  /// The data is `bytes` this many times over. Unless it is 1, they are a divisor of 16 in number.
  std::uint64_t repeats = 1;
  /// Whether the file's writer may have dropped leading extents of 1.
  bool may_be_squeezed = false;

  [[nodiscard]] std::uint64_t size() const { return bytes.size() * repeats; }

  /// Fills `values` with the elements from `first` on, in row-major order. They must exist, and
  /// `dtype` must be known. Any number of threads may call at once.
  void read(std::int64_t first, std::span<float> values) const;
};

/// Empty unless `dtype` is known, the rows are whole blocks, and nothing overflows.
[[nodiscard]] std::optional<std::uint64_t> stored_size(const std::string& dtype,
                                                       std::span<const std::int64_t> shape);

}  // namespace Mln::Compiler
