#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace Llama {

/// What the graph needs of a model's `config.json`.
struct Config {
  std::int64_t vocabulary;
  std::int64_t width;
  std::int64_t mlp_width;
  std::int64_t layers;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t head_size;
  std::int64_t max_positions;
  double norm_epsilon;
  /// The rotary embedding's angle per position, for each pair of a head.
  std::vector<float> frequencies;
  bool attention_bias;
  bool mlp_bias;
  bool tied_embeddings;
};

/// Reads `config.json` of `[models.<graph>]`, with the defaults of Transformers' `LlamaConfig`.
///
/// Raises if it is absent or invalid, or has a setting that this graph would compute wrongly.
[[nodiscard]] Config read_config(std::string_view graph);

}  // namespace Llama
