#include "pre_tokenizer.hpp"

#include <stdexcept>
#include <utility>

#include "byte_level.hpp"
#include "oniguruma.hpp"

namespace Tokenizers {
namespace {

constexpr std::string_view Gpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

Regex read_pattern(const Setting& pattern) {
  const bool is_literal = !pattern["String"].is_null();
  const Setting source = pattern[is_literal ? "String" : "Regex"];
  try {
    return Regex(is_literal ? literal_pattern(source.text()) : translate_oniguruma(source.text()));
  } catch (const std::invalid_argument& problem) {
    source.refuse(std::string("write the pattern without this: ") + problem.what());
  }
}

/// Replaces each word by what `append(text, word)` writes.
template <typename Append>
void rewrite(Words& words, Append append) {
  std::string text;
  text.reserve(words.text.size());
  for (ByteRange& range : words.ranges) {
    const auto begin = static_cast<std::uint32_t>(text.size());
    append(text, words.word(range));
    range = {begin, static_cast<std::uint32_t>(text.size())};
  }
  words.text = std::move(text);
}

void append_with_prefix_space(std::string& text, std::string_view word) {
  if (!word.starts_with(' ')) text += ' ';
  text += word;
}

}  // namespace

PreTokenizer::PreTokenizer(const Setting& setting) {
  int byte_levels = 0;
  for (const Setting& step : steps_of(setting, "pretokenizers")) {
    const std::string_view type = step["type"].text();
    if (type == "ByteLevel") {
      add_byte_level(step);
      ++byte_levels;
    } else if (type == "Digits") {
      add_digits(step);
    } else if (type == "Split") {
      add_split(step);
    } else {
      step["type"].refuse("the supported ones are ByteLevel, Digits, Split and Sequence");
    }
  }
  if (byte_levels != 1) setting.refuse("it must have exactly one ByteLevel step");
}

void PreTokenizer::add_byte_level(const Setting& setting) {
  if (setting["add_prefix_space"].flag()) steps_.push_back({Step::Action::AddPrefixSpace});
  if (setting["use_regex"].flag_or(true)) {
    steps_.push_back({.pattern = Regex(translate_oniguruma(Gpt2Pattern))});
  }
  steps_.push_back({Step::Action::SpellBytes});
}

void PreTokenizer::add_digits(const Setting& setting) {
  const bool individual = setting["individual_digits"].flag();
  steps_.push_back({.pattern = Regex("[" + class_of_numbers() + (individual ? "]" : "]+"))});
}

void PreTokenizer::add_split(const Setting& setting) {
  constexpr std::pair<std::string_view, Behavior> Behaviors[] = {
      {"Isolated", Behavior::Isolated},
      {"Removed", Behavior::Removed},
      {"MergedWithPrevious", Behavior::MergedWithPrevious},
      {"MergedWithNext", Behavior::MergedWithNext},
      {"Contiguous", Behavior::Contiguous}};
  for (const auto& [name, behavior] : Behaviors) {
    if (name != setting["behavior"].text()) continue;
    steps_.push_back({.pattern = read_pattern(setting["pattern"]),
                      .behavior = behavior,
                      .invert = setting["invert"].flag()});
    return;
  }
  setting["behavior"].refuse(
      "the supported ones are Isolated, Removed, MergedWithPrevious, MergedWithNext and "
      "Contiguous");
}

Words PreTokenizer::split(std::string_view text) const {
  Words words{std::string(text), {{0, static_cast<std::uint32_t>(text.size())}}};
  for (const Step& step : steps_) {
    switch (step.action) {
      case Step::Action::Split:
        split_words(step, words);
        break;
      case Step::Action::AddPrefixSpace:
        rewrite(words, append_with_prefix_space);
        break;
      case Step::Action::SpellBytes:
        rewrite(words, ByteLevel::append_symbols);
        break;
    }
  }
  return words;
}

void PreTokenizer::split_words(const Step& step, Words& words) {
  Matcher matcher(*step.pattern);
  std::vector<ByteRange> parts;
  for (const ByteRange word : words.ranges) {
    // A word is a run of pieces, each a match or the gap between two.
    std::optional<bool> previous_is_delimiter;
    std::uint32_t position = word.begin;
    const auto add_piece = [&](std::uint32_t end, bool is_match) {
      const bool is_delimiter = is_match != step.invert;
      const bool joins =
          (step.behavior == Behavior::Contiguous && previous_is_delimiter == is_delimiter) ||
          (step.behavior == Behavior::MergedWithPrevious && is_delimiter &&
           previous_is_delimiter == false) ||
          (step.behavior == Behavior::MergedWithNext && !is_delimiter &&
           previous_is_delimiter == true);
      if (joins) {
        parts.back().end = end;
      } else if (step.behavior != Behavior::Removed || !is_delimiter) {
        parts.push_back({position, end});
      }
      previous_is_delimiter = is_delimiter;
      position = end;
    };
    for (const ByteRange match : matcher.find_all(words.word(word))) {
      if (position != word.begin + match.begin) add_piece(word.begin + match.begin, false);
      add_piece(word.begin + match.end, true);
    }
    if (position != word.end) add_piece(word.end, false);
  }
  std::erase_if(parts, [](ByteRange part) { return part.begin == part.end; });
  words.ranges = std::move(parts);
}

}  // namespace Tokenizers
