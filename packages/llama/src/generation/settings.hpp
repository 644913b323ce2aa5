#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <llama/sizes.hpp>
#include <mln/runtime/runtime.hpp>

#include "sampler.hpp"

namespace Llama {

/// What the graph facet packed about the model.
struct Settings {
  explicit Settings(Mln::Runtime::Session& session);

  Sizes sizes;
  Sampling sampling;
  std::uint32_t max_new_tokens = 0;  ///< 0 if the model sets none.
  std::uint32_t max_length = 0;      ///< Likewise; of prompt and answer together.
  std::vector<std::int32_t> stop_tokens;
  /// Such as `bos_token`, and its text.
  std::vector<std::pair<std::string, std::string>> special_tokens;
  /// Whether a raw prompt gets a BOS, if the model overrules its `tokenizer.json`.
  std::optional<bool> adds_bos;
  std::string chat_template;  ///< Empty if the model has none.
};

}  // namespace Llama
