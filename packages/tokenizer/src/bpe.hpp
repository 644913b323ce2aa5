#pragma once

#include <memory>

#include "model.hpp"

namespace Tokenizers {

/// Byte-pair encoding. `merges` holds the left and right token of each merge, best first.
[[nodiscard]] std::unique_ptr<Model> make_bpe(const Setting& model, Vocabulary vocabulary,
                                              const StringList& merges);

}  // namespace Tokenizers
