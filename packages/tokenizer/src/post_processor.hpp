#pragma once

#include <vector>

#include "setting.hpp"

namespace Tokenizers {

/// What the `post_processor` of a `tokenizer.json` puts around the ids of one text.
struct PostProcessor {
  std::vector<TokenId> before;
  std::vector<TokenId> after;
};

[[nodiscard]] PostProcessor read_post_processor(const Setting& setting);

}  // namespace Tokenizers
