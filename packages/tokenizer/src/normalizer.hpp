#pragma once

#include <vector>

#include "marked_text.hpp"
#include "setting.hpp"

namespace Tokenizers {

/// The `normalizer` of a `tokenizer.json`.
class Normalizer {
 public:
  explicit Normalizer(const Setting& setting);

  /// The result views `text` or `storage`. A character is the user's if any of its sources is.
  [[nodiscard]] MarkedText normalize(MarkedText text, MarkedString& storage) const;

 private:
  struct Form {
    bool compatibility;
    bool composed;
  };

  std::vector<Form> forms_;
};

}  // namespace Tokenizers
