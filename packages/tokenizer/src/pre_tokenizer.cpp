#include "pre_tokenizer.hpp"

#include <utility>

#include <tokenizer/stages.hpp>

#include "byte_level.hpp"
#include "oniguruma.hpp"
#include "replacement.hpp"

namespace Tokenizers {
namespace {

constexpr std::string_view Gpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// Replaces each word by what `append(text, word, offset of the word)` writes.
template <typename Append>
void rewrite(Words& words, Append append) {
  std::string text;
  text.reserve(words.text.size());
  for (ByteRange& range : words.ranges) {
    const auto begin = static_cast<std::uint32_t>(text.size());
    append(text, words.word(range), range.begin);
    require_room(text.size(), words.text.size());
    range = {begin, static_cast<std::uint32_t>(text.size())};
  }
  words.text = std::move(text);
}

void spell_spaces(const Metaspace& metaspace, MarkedText source, Words& words) {
  using Prepend = Metaspace::Prepend;
  rewrite(words, [&](std::string& text, std::string_view word, std::size_t offset) {
    const bool prepends =
        metaspace.prepend == Prepend::Always ||
        (metaspace.prepend == Prepend::First && (source.mark(offset) & FromFirstCharacter) != 0);
    if (prepends && word[0] != ' ' && !word.starts_with(metaspace.symbol)) text += metaspace.symbol;
    for (const char byte : word) {
      if (byte == ' ') {
        text += metaspace.symbol;
      } else {
        text += byte;
      }
    }
  });
}

const std::vector<ByteRange>& find_characters(std::string_view text, bool (*is_match)(char32_t),
                                              std::vector<ByteRange>& matches) {
  matches.clear();
  for (std::size_t position = 0; position < text.size();) {
    const auto begin = static_cast<std::uint32_t>(position);
    if (is_match(next_character(text, position))) {
      matches.push_back({begin, static_cast<std::uint32_t>(position)});
    }
  }
  return matches;
}

}  // namespace

PreTokenizer::PreTokenizer(const Setting& setting) {
  for (const Setting& step : steps_of(setting, "pretokenizers")) add(step);
}

void PreTokenizer::add(const Setting& step) {
  const std::string_view type = step["type"].text();
  if (type == "ByteLevel") {
    add_byte_level(step);
  } else if (type == "Metaspace") {
    add_metaspace(step);
  } else if (type == "BertPreTokenizer" || type == "WhitespaceSplit") {
    steps_.push_back({.is_match = is_white_space, .behavior = Behavior::Removed});
    if (type == "BertPreTokenizer") steps_.push_back({.is_match = is_punctuation});
  } else if (type == "Punctuation") {
    const Setting behavior = step["behavior"];
    steps_.push_back(
        {.is_match = is_punctuation,
         .behavior = behavior.is_null() ? Behavior::Isolated : read_behavior(behavior)});
  } else if (type == "Whitespace") {
    const std::string word = class_of_word();
    steps_.push_back({.pattern = Regex("[" + word + "]+|[^" + word + class_of_white_space() + "]+"),
                      .behavior = Behavior::Removed,
                      .invert = true});
  } else if (type == "Digits") {
    const bool individual = step["individual_digits"].flag();
    steps_.push_back({.pattern = Regex("[" + class_of_numbers() + (individual ? "]" : "]+"))});
  } else if (type == "Split") {
    steps_.push_back({.pattern = read_pattern(step["pattern"]),
                      .behavior = read_behavior(step["behavior"]),
                      .invert = step["invert"].flag()});
  } else {
    step["type"].refuse(kPreTokenizers.help());
  }
}

void PreTokenizer::add_byte_level(const Setting& setting) {
  if (setting["add_prefix_space"].flag()) steps_.push_back({Step::Action::AddPrefixSpace});
  if (setting["use_regex"].flag_or(true)) {
    steps_.push_back({.pattern = Regex(translate_oniguruma(Gpt2Pattern))});
  }
  steps_.push_back({Step::Action::SpellBytes});
  spells_bytes_ = true;
}

void PreTokenizer::add_metaspace(const Setting& setting) {
  const Metaspace metaspace(setting);
  if (metaspace.prepend == Metaspace::Prepend::First) {
    needs_first_character_ = true;
    // The marks belong to the text as it came.
    for (const Step& earlier : steps_) {
      if (earlier.action == Step::Action::Split) continue;
      setting["prepend_scheme"].refuse("`first` cannot follow ByteLevel or another Metaspace");
    }
  }
  steps_.push_back({.action = Step::Action::SpellSpaces, .metaspace = metaspace});
  if (setting["split"].flag_or(true)) {
    steps_.push_back({.pattern = Regex(literal_pattern(metaspace.symbol)),
                      .behavior = Behavior::MergedWithNext});
  }
}

PreTokenizer::Behavior PreTokenizer::read_behavior(const Setting& setting) {
  constexpr std::pair<std::string_view, Behavior> Behaviors[] = {
      {"Isolated", Behavior::Isolated},
      {"Removed", Behavior::Removed},
      {"MergedWithPrevious", Behavior::MergedWithPrevious},
      {"MergedWithNext", Behavior::MergedWithNext},
      {"Contiguous", Behavior::Contiguous}};
  for (const auto& [name, behavior] : Behaviors) {
    if (name == setting.text()) return behavior;
  }
  setting.refuse(
      "the supported ones are Isolated, Removed, MergedWithPrevious, MergedWithNext and "
      "Contiguous");
}

Words PreTokenizer::split(MarkedText source) const {
  Words words{std::string(source.text), {{0, static_cast<std::uint32_t>(source.text.size())}}};
  for (const Step& step : steps_) {
    switch (step.action) {
      case Step::Action::Split:
        split_words(step, words);
        break;
      case Step::Action::AddPrefixSpace:
        rewrite(words, [](std::string& text, std::string_view word, std::size_t /*offset*/) {
          text.append(word.starts_with(' ') ? "" : " ").append(word);
        });
        break;
      case Step::Action::SpellBytes:
        rewrite(words, [](std::string& text, std::string_view word, std::size_t /*offset*/) {
          ByteLevel::append_symbols(text, word);
        });
        break;
      case Step::Action::SpellSpaces:
        if (step.metaspace) spell_spaces(*step.metaspace, source, words);
        break;
    }
    require_room(words.text.size(), source.text.size());
  }
  return words;
}

void PreTokenizer::split_words(const Step& step, Words& words) {
  std::optional<Matcher> matcher;
  if (step.pattern) matcher.emplace(*step.pattern);
  std::vector<ByteRange> characters;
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
    const std::string_view text = words.word(word);
    for (const ByteRange match :
         matcher ? matcher->find_all(text) : find_characters(text, step.is_match, characters)) {
      if (position != word.begin + match.begin) add_piece(word.begin + match.begin, false);
      add_piece(word.begin + match.end, true);
    }
    if (position != word.end) add_piece(word.end, false);
  }
  std::erase_if(parts, [](ByteRange part) { return part.begin == part.end; });
  words.ranges = std::move(parts);
}

}  // namespace Tokenizers
