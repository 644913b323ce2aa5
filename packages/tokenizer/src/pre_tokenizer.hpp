#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regex.hpp"
#include "setting.hpp"

namespace Tokenizers {

/// A text cut into words, none of them empty. A model tokenizes each word alone.
struct Words {
  std::string text;
  std::vector<ByteRange> ranges;

  [[nodiscard]] std::string_view word(ByteRange range) const {
    return std::string_view(text).substr(range.begin, range.end - range.begin);
  }
};

/// The `pre_tokenizer` of a `tokenizer.json`.
class PreTokenizer {
 public:
  explicit PreTokenizer(const Setting& setting);

  /// `text` must not be empty.
  [[nodiscard]] Words split(std::string_view text) const;

 private:
  /// What becomes of a pattern's matches.
  enum class Behavior { Isolated, Removed, MergedWithPrevious, MergedWithNext, Contiguous };

  struct Step {
    enum class Action { Split, AddPrefixSpace, SpellBytes };

    Action action = Action::Split;
    std::optional<Regex> pattern;
    Behavior behavior = Behavior::Isolated;
    bool invert = false;
  };

  void add_byte_level(const Setting& setting);
  void add_digits(const Setting& setting);
  void add_split(const Setting& setting);
  static void split_words(const Step& step, Words& words);

  std::vector<Step> steps_;
};

}  // namespace Tokenizers
