#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

struct EncodeOptions {
  std::size_t jobs;
  /// Bounds the conversion buffers, by converting less at once.
  std::uint64_t memory_bytes;
  std::function<void(std::size_t done, std::size_t total)> on_progress;
};

struct EncodedWeights {
  struct Parameter {
    std::size_t weight;  ///< An index into the plan's.
    std::string suffix;
    std::uint64_t offset;
    std::uint64_t bytes;
  };
  std::vector<Parameter> parameters;
  /// The checkpoint files and the plugins that were read.
  std::set<std::string> inputs;
};

/// Reads the weights of `plan` from `checkpoints`, and writes them to the file `path`. The bytes do
/// not depend on `options`.
///
/// Before it writes anything, throws what `Checkpoint` does, and E1207 if a codec needs a whole
/// tensor that does not fit the memory. Later, throws what `WeightConverter::convert` does.
EncodedWeights encode_weights(const EncodingPlan& plan, const std::vector<std::string>& checkpoints,
                              const std::string& path, const EncodeOptions& options);

}  // namespace Mln::Compiler
