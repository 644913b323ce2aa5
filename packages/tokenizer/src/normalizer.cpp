#include "normalizer.hpp"

#include <utility>

#include <tokenizer/stages.hpp>

#include "charsmap.hpp"
#include "normal_form.hpp"
#include "replacement.hpp"
#include "unicode.hpp"

namespace Tokenizers {
namespace {

/// A step that replaces each character by what `append(text, character)` writes.
struct EachCharacter {
  void (*append)(std::string& text, char32_t character);

  MarkedString operator()(MarkedText source) const {
    MarkedString result(source);
    for (std::size_t position = 0; position < source.text.size();) {
      const std::size_t begin = position;
      append(result.text, next_character(source.text, position));
      result.mark_new_bytes(source.mark(begin, position));
    }
    return result;
  }
};

void append_cleaned(std::string& text, char32_t character) {
  if (is_dropped_by_bert(character)) return;
  append_character(text, is_white_space(character) ? ' ' : character);
}

void append_with_ideographs_apart(std::string& text, char32_t character) {
  const bool apart = is_ideograph(character);
  if (apart) text += ' ';
  append_character(text, character);
  if (apart) text += ' ';
}

template <bool (*IsDropped)(char32_t)>
void append_unless(std::string& text, char32_t character) {
  if (!IsDropped(character)) append_character(text, character);
}

struct Prefix {
  std::string text;

  MarkedString operator()(MarkedText source) const {
    MarkedString result(source);
    result.append(text, source.mark(0));
    result.append(source);
    return result;
  }
};

struct Trim {
  bool left;
  bool right;

  MarkedString operator()(MarkedText source) const {
    const std::size_t size = source.text.size();
    const std::size_t begin = left ? skip_spaces_forward(source.text, 0) : 0;
    MarkedString result(source);
    result.append(source.slice(begin, right ? skip_spaces_back(source.text, size, begin) : size));
    return result;
  }
};

}  // namespace

template <typename Function>
void Normalizer::add(Function function) {
  struct Holder final : Step {
    explicit Holder(Function held) : call(std::move(held)) {}
    [[nodiscard]] MarkedString apply(MarkedText source) const override { return call(source); }
    Function call;
  };
  steps_.push_back(std::unique_ptr<const Step>(new Holder(std::move(function))));
}

Normalizer::Normalizer(const Setting& setting) {
  for (const Setting& step : steps_of(setting, "normalizers")) {
    const std::string_view type = step["type"].text();
    if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
      add(NormalForm{.compatibility = type[2] == 'K', .composed = type.back() == 'C'});
    } else if (type == "BertNormalizer") {
      add_bert(step);
    } else if (type == "Lowercase") {
      add(EachCharacter{append_lowercase});
    } else if (type == "Precompiled") {
      add(Charsmap(step["precompiled_charsmap"]));
    } else if (type == "Prepend") {
      add(Prefix{std::string(step["prepend"].text())});
    } else if (type == "Replace") {
      add(Replacement(step));
    } else if (type == "Strip") {
      add(Trim{step["strip_left"].flag(), step["strip_right"].flag()});
    } else if (type == "StripAccents") {
      add(EachCharacter{append_unless<is_combining_mark>});
    } else {
      step["type"].refuse(kNormalizers.help());
    }
  }
}

void Normalizer::add_bert(const Setting& step) {
  const bool lowercase = step["lowercase"].flag();
  if (step["clean_text"].flag()) add(EachCharacter{append_cleaned});
  if (step["handle_chinese_chars"].flag()) add(EachCharacter{append_with_ideographs_apart});
  if (step["strip_accents"].flag_or(lowercase)) {
    add(NormalForm{});
    add(EachCharacter{append_unless<is_nonspacing_mark>});
  }
  if (lowercase) add(EachCharacter{append_lowercase});
}

MarkedText Normalizer::normalize(MarkedText text, MarkedString& storage) const {
  const std::size_t source_size = text.text.size();
  for (const auto& step : steps_) {
    if (text.text.empty()) break;
    storage = step->apply(text);
    require_room(storage.text.size(), source_size);
    text = {storage.text, storage.marks};
  }
  return text;
}

}  // namespace Tokenizers
