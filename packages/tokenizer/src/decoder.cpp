#include "decoder.hpp"

#include <utility>

#include <tokenizer/stages.hpp>

#include "byte_fallback.hpp"
#include "byte_level.hpp"

namespace Tokenizers {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::size_t found = text.find(from);
  if (found == std::string::npos) return;
  std::string result;
  std::size_t copied = 0;
  for (; found != std::string::npos; found = text.find(from, copied)) {
    result.append(text, copied, found - copied).append(to);
    copied = found + from.size();
  }
  text = result.append(text, copied);
}

/// WordPiece's `cleanup`, which closes up English punctuation within one token and its space.
void clean_up(std::string& token) {
  constexpr std::pair<std::string_view, std::string_view> Rules[] = {
      {" .", "."},   {" ?", "?"},     {" !", "!"},    {" ,", ","},
      {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},  {" do not", " don't"},
      {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"}};
  for (const auto& [from, to] : Rules) replace_all(token, from, to);
}

}  // namespace

Decoder::Decoder(const Setting& setting, bool in_bytes) {
  if (setting.is_null()) spelling_ = in_bytes ? Spelling::ByteLevel : Spelling::TextBetweenSpaces;
  enum class Phase : std::uint8_t { Tokens, Bytes, Fused, Stripped };
  Phase phase = Phase::Tokens;
  for (const Setting& step : steps_of(setting, "decoders")) {
    const std::string_view type = step["type"].text();
    if (type == "Fuse" && phase != Phase::Stripped) {
      phase = Phase::Fused;
    } else if (type == "Strip" && phase == Phase::Fused) {
      read_strip(step);
      phase = Phase::Stripped;
    } else if (type == "Strip" || phase != Phase::Tokens) {
      step["type"].refuse(
          "the order must be: Metaspace, Replace and WordPiece; ByteFallback or ByteLevel; Fuse; "
          "and, only after Fuse, Strip");
    } else if (type == "ByteLevel") {
      spelling_ = Spelling::ByteLevel;
      phase = Phase::Fused;
    } else if (type == "ByteFallback") {
      spelling_ = Spelling::ByteFallback;
      phase = Phase::Bytes;
    } else {
      add_step(step);
    }
  }
}

void Decoder::add_step(const Setting& step) {
  const std::string_view type = step["type"].text();
  Step& added = steps_.emplace_back();
  if (type == "Replace") {
    added.replacement.emplace(step);
  } else if (type == "Metaspace") {
    added.metaspace.emplace(step);
  } else if (type == "WordPiece") {
    added.prefix = step["prefix"].text();
    added.cleans_up = step["cleanup"].flag();
  } else {
    step["type"].refuse(kDecoders.help());
  }
}

void Decoder::read_strip(const Setting& step) {
  const std::string_view content = step["content"].character();
  if (content.size() != 1) step["content"].refuse("only an ASCII character can be stripped");
  if (step["stop"].count() != 0) step["stop"].refuse("only the start of a text can be stripped");
  strip_byte_ = content[0];
  strip_count_ = step["start"].count();
}

void Decoder::Step::apply(std::string& token, bool is_first) const {
  if (replacement && !token.empty()) token = (*replacement)({.text = token, .marks = {}}).text;
  if (metaspace) {
    const bool drops = is_first && metaspace->prepend != Metaspace::Prepend::Never;
    replace_all(token, metaspace->symbol, drops ? "" : " ");
  }
  if (prefix && !is_first) {
    token = token.starts_with(*prefix) ? token.substr(prefix->size()) : " " + token;
  }
  if (cleans_up) clean_up(token);
}

void Decoder::append(std::string& bytes, std::string_view token, State& state) const {
  std::string text(token);
  for (const Step& step : steps_) {
    step.apply(text, state.is_first);
    require_room(text.size(), token.size());
  }

  const std::size_t begin = bytes.size();
  if (spelling_ == Spelling::TextBetweenSpaces && !state.is_first) bytes += ' ';
  const auto byte =
      spelling_ == Spelling::ByteFallback ? ByteFallback::byte_of(text) : std::nullopt;
  if (byte) {
    bytes += *byte;
  } else if (spelling_ == Spelling::ByteLevel) {
    ByteLevel::append_bytes(bytes, text);
  } else {
    bytes += text;
  }

  std::size_t end = begin;
  for (; state.to_strip > 0 && end < bytes.size() && bytes[end] == strip_byte_; ++end) {
    --state.to_strip;
  }
  if (end < bytes.size()) state.to_strip = 0;
  bytes.erase(begin, end - begin);
  state.is_first = false;
}

}  // namespace Tokenizers
