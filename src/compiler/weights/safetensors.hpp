#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace Mln::Compiler {

/// A tensor in a checkpoint file.
struct CheckpointTensor {
  std::string key;
  std::string file;
  /// The name of an `ElementFormat`. If there is one by that name, `bytes` has the right size.
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::span<const std::uint8_t> bytes;
};

/// The tensors of the safetensors file `path`, as views of its `contents`.
///
/// Throws E1201 if it is cut, inconsistent or another kind of file.
[[nodiscard]] std::vector<CheckpointTensor> read_safetensors(
    const std::string& path, std::span<const std::uint8_t> contents);

}  // namespace Mln::Compiler
