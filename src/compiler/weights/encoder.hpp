#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "compiler/weights/checkpoint.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

struct EncodeOptions {
  std::size_t jobs;
  /// Bounds the conversion buffers, by using fewer jobs if need be.
  std::uint64_t memory_bytes;
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

/// Writes `weights` to the file `path`, and returns the offset of each. The bytes do not depend on
/// `options`.
///
/// Throws what `Checkpoint::tensor_for` does before writing anything, and E1206 for a value that a
/// codec cannot store.
std::vector<std::uint64_t> encode_weights(const std::vector<StoredWeight>& weights,
                                          const Checkpoint& checkpoint, const std::string& path,
                                          const EncodeOptions& options);

}  // namespace Mln::Compiler
