// Writes the tokenizer in a GGUF file's metadata as the `tokenizer.json` that it was made from.

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "readers.hpp"

namespace Llama {
namespace {

/// The values of `tokenizer.ggml.token_type`.
enum class TokenType { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

/// A file records one stop token, and many models have several. llama.cpp knows these by name.
constexpr std::string_view kStopTokens[] = {"<|end_of_text|>", "<|endoftext|>", "<|eom_id|>",
                                            "<|eot_id|>",      "<|im_end|>",    "<|end|>",
                                            "<end_of_turn>"};

/// What a value of `tokenizer.ggml.pre` stands for: the file has only the name.
struct Splitting {
  std::string_view name;
  std::string_view pattern;    ///< Empty for GPT-2's.
  bool single_digits = false;  ///< Whether they are split off first.
  bool whole_words = false;    ///< Whether a word in the vocabulary is one token, merges or not.
  bool composes = false;       ///< Whether the text is put into NFC.
  bool adds_bos = false;       ///< Unless the file says.
};

constexpr std::string_view kLlama3Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kQwenPattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kTekkenPattern =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"(|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr Splitting kSplittings[] = {
    {.name = "gpt-2"},
    {.name = "smollm", .single_digits = true},
    {.name = "starcoder", .single_digits = true},
    {.name = "refact", .single_digits = true},
    {.name = "llama-bpe", .pattern = kLlama3Pattern, .whole_words = true, .adds_bos = true},
    {.name = "llama3", .pattern = kLlama3Pattern, .whole_words = true, .adds_bos = true},
    {.name = "llama-v3", .pattern = kLlama3Pattern, .whole_words = true, .adds_bos = true},
    {.name = "smaug-bpe", .pattern = kLlama3Pattern},
    {.name = "dbrx", .pattern = kLlama3Pattern},
    {.name = "qwen2", .pattern = kQwenPattern, .composes = true},
    {.name = "deepseek-r1-qwen", .pattern = kQwenPattern, .composes = true},
    {.name = "tekken", .pattern = kTekkenPattern, .whole_words = true, .adds_bos = true},
};

struct GgufToken {
  std::string_view text;
  TokenType type;
};

std::string tokenizer_key(std::string_view name) {
  return Mln::message("tokenizer.ggml.{}", name);
}

/// The list `name`, all of whose elements pass `is_valid`.
const Json& list_of(const ModelSettings& file, std::string_view name,
                    bool (Json::*is_valid)() const, std::optional<std::size_t> size = {}) {
  const Json& list = file[tokenizer_key(name)];
  if (!list.is_array() || list.size() != size.value_or(list.size()) ||
      !std::all_of(list.begin(), list.end(), [&](const Json& v) { return (v.*is_valid)(); })) {
    file.reject(tokenizer_key(name), size ? "one number for each token" : "a list of texts");
  }
  return list;
}

bool is_stop_token(std::string_view text) {
  return std::ranges::count(kStopTokens, text) != 0;
}

std::vector<GgufToken> read_tokens(const ModelSettings& file) {
  const Json& texts = list_of(file, "tokens", &Json::is_string);
  const Json& types = file[tokenizer_key("token_type")];
  if (!types.is_null()) list_of(file, "token_type", &Json::is_number_unsigned, texts.size());
  std::vector<GgufToken> tokens;
  tokens.reserve(texts.size());
  for (std::size_t id = 0; id < texts.size(); ++id) {
    GgufToken token{texts[id].get_ref<const std::string&>(), TokenType::Normal};
    if (!types.is_null()) token.type = static_cast<TokenType>(types[id].get<int>());
    // Many a converted fine-tune has these as ordinary tokens.
    if (token.type != TokenType::Unknown && is_stop_token(token.text)) {
      token.type = TokenType::Control;
    }
    tokens.push_back(token);
  }
  return tokens;
}

std::optional<std::uint32_t> special_id(const ModelSettings& file, std::string_view name,
                                        std::size_t tokens) {
  const std::string key = tokenizer_key(Mln::message("{}_token_id", name));
  const Json& id = file[key];
  // Old converters wrote Python's -1 for none.
  if (id.is_null() || id == UINT32_MAX || id == -1) return std::nullopt;
  return file.integer(key, 0, 0, static_cast<std::int64_t>(tokens) - 1);
}

Json added_tokens(const std::vector<GgufToken>& tokens) {
  Json added = Json::array();
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    const auto& [text, type] = tokens[id];
    if (type != TokenType::Unknown && type != TokenType::Control &&
        type != TokenType::UserDefined) {
      continue;
    }
    added.push_back({{"id", id},
                     {"content", text},
                     {"special", type != TokenType::UserDefined},
                     {"normalized", false},
                     {"single_word", false},
                     {"lstrip", false},
                     {"rstrip", false}});
  }
  return added;
}

/// Without its merges.
Json bpe_model(const std::vector<GgufToken>& tokens) {
  Json model{{"type", "BPE"}};
  Json& vocabulary = model["vocab"];
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    if (tokens[id].type != TokenType::Unused) vocabulary[std::string(tokens[id].text)] = id;
  }
  return model;
}

Json sequence_of(const char* key, const std::vector<Json>& steps) {
  return {{"type", "Sequence"}, {key, steps}};
}

const Splitting& read_splitting(const ModelSettings& file) {
  const std::string name = file.text(tokenizer_key("pre"), "");
  std::string names;
  for (const Splitting& splitting : kSplittings) {
    if (splitting.name == name) return splitting;
    names += Mln::message("{} \"{}\"", names.empty() ? "one of" : ",", splitting.name);
  }
  file.reject(tokenizer_key("pre"), names);
}

void add_byte_level(const ModelSettings& file, const Splitting& splitting, Json& tokenizer) {
  if (file.flag(tokenizer_key("add_space_prefix"), false)) {
    file.refuse(tokenizer_key("add_space_prefix"));
  }
  const Json byte_level{{"type", "ByteLevel"},
                        {"add_prefix_space", false},
                        {"trim_offsets", false},
                        {"use_regex", splitting.pattern.empty()}};
  std::vector<Json> steps;
  if (splitting.single_digits) steps.push_back({{"type", "Digits"}, {"individual_digits", true}});
  if (!splitting.pattern.empty()) {
    steps.push_back({{"type", "Split"},
                     {"pattern", {{"Regex", splitting.pattern}}},
                     {"behavior", "Isolated"},
                     {"invert", false}});
  }
  steps.push_back(byte_level);
  if (splitting.composes) tokenizer["normalizer"]["type"] = "NFC";
  tokenizer["pre_tokenizer"] = sequence_of("pretokenizers", steps);
  tokenizer["decoder"] = byte_level;
  tokenizer["model"]["ignore_merges"] = splitting.whole_words;
  tokenizer["model"]["merges"] = list_of(file, "merges", &Json::is_string);
}

/// SentencePiece joins the two pieces that make the token with the best score. As in Transformers'
/// conversion, the longer pieces go first among equals.
Json merges_by_score(const std::vector<GgufToken>& tokens, const Json& scores) {
  std::unordered_map<std::string_view, std::size_t> ids;
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    if (tokens[id].type == TokenType::Normal) ids[tokens[id].text] = id;
  }
  const auto characters = [](std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<std::tuple<double, std::ptrdiff_t, std::ptrdiff_t, std::size_t, std::size_t>> ranks;
  for (const auto& [text, id] : ids) {
    for (std::size_t size = 1; size < text.size(); ++size) {
      const auto left = ids.find(text.substr(0, size));
      const auto right = left == ids.end() ? left : ids.find(text.substr(size));
      if (right == ids.end()) continue;
      ranks.emplace_back(-scores[id].get<double>(), -characters(left->first),
                         -characters(right->first), id, size);
    }
  }
  std::ranges::sort(ranks);
  Json merges = Json::array();
  for (const auto& [score, left, right, id, size] : ranks) {
    merges.push_back(Json::array({tokens[id].text.substr(0, size), tokens[id].text.substr(size)}));
  }
  return merges;
}

Json sentence_piece_bpe(const ModelSettings& file, const std::vector<GgufToken>& tokens) {
  Json model = bpe_model(tokens);
  model["byte_fallback"] = true;
  model["fuse_unk"] = true;
  const auto unknown = std::ranges::find(tokens, TokenType::Unknown, &GgufToken::type);
  if (unknown != tokens.end()) model["unk_token"] = unknown->text;
  model["merges"] =
      merges_by_score(tokens, list_of(file, "scores", &Json::is_number, tokens.size()));
  return model;
}

Json unigram_model(const ModelSettings& file, const std::vector<GgufToken>& tokens) {
  const Json& scores = list_of(file, "scores", &Json::is_number, tokens.size());
  Json model{{"type", "Unigram"}};
  model["byte_fallback"] = std::ranges::count(tokens, TokenType::Byte, &GgufToken::type) != 0;
  const auto unknown = std::ranges::find(tokens, TokenType::Unknown, &GgufToken::type);
  if (unknown != tokens.end()) model["unk_id"] = unknown - tokens.begin();
  Json& vocabulary = model["vocab"];
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    // An id is a place in this list, so one that is no token keeps its place with no text.
    const bool is_unused = tokens[id].type == TokenType::Unused;
    vocabulary.push_back(is_unused ? Json::array({"", 0.0})
                                   : Json::array({tokens[id].text, scores[id]}));
  }
  return model;
}

/// SentencePiece's table of normalization rules, in Base64.
std::string charsmap(const ModelSettings& file) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string key = tokenizer_key("precompiled_charsmap");
  std::string text;
  std::uint32_t bits = 0;
  int pending = 0;
  for (const Json& byte : file[key]) {
    if (!byte.is_number_integer()) file.reject(key, "a list of bytes");
    bits = bits << 8 | byte.get<std::uint8_t>();
    for (pending += 8; pending >= 6; pending -= 6) text += kDigits[bits >> (pending - 6) & 63];
  }
  if (pending != 0) text += kDigits[bits << (6 - pending) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

/// How SentencePiece prepares a text for either model, and undoes that.
void add_sentence_piece(const ModelSettings& file, bool is_unigram, Json& tokenizer) {
  const auto replace = [](const char* kind, const char* from, const char* to) {
    return Json{{"type", "Replace"}, {"pattern", {{kind, from}}}, {"content", to}};
  };
  std::vector<Json> normalizers;
  std::vector<Json> decoders{replace("String", "▁", " "), Json{{"type", "ByteFallback"}},
                             Json{{"type", "Fuse"}}};
  if (const std::string rules = is_unigram ? charsmap(file) : ""; !rules.empty()) {
    normalizers.push_back({{"type", "Precompiled"}, {"precompiled_charsmap", rules}});
  }
  if (is_unigram && file.flag(tokenizer_key("remove_extra_whitespaces"), false)) {
    // One space stays of each run, and none at the end; then none at the start.
    normalizers.push_back(replace("Regex", " +(?![^ ])", ""));
    normalizers.push_back(replace("Regex", "(?<![^ ]) ", ""));
  }
  if (file.flag(tokenizer_key("add_space_prefix"), !is_unigram)) {
    normalizers.push_back({{"type", "Prepend"}, {"prepend", "▁"}});
    decoders.push_back({{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  }
  normalizers.push_back(replace("String", " ", "▁"));
  tokenizer["normalizer"] = sequence_of("normalizers", normalizers);
  tokenizer["decoder"] = sequence_of("decoders", decoders);
}

}  // namespace

TextSettings gguf_tokenizer(const ModelSettings& metadata) {
  // llama.cpp's names for byte-level BPE, SentencePiece's BPE, and Unigram.
  const std::string kind = metadata.choice(tokenizer_key("model"), "", {"gpt2", "llama", "t5"});
  const bool is_unigram = kind == "t5";
  if (metadata.flag(tokenizer_key("add_eos_token"), is_unigram)) {
    metadata.reject(tokenizer_key("add_eos_token"), "false");
  }
  const std::vector<GgufToken> tokens = read_tokens(metadata);
  Json tokenizer{{"version", "1.0"}};
  tokenizer["added_tokens"] = added_tokens(tokens);
  bool adds_bos = !is_unigram;
  if (kind == "gpt2") {
    const Splitting& splitting = read_splitting(metadata);
    tokenizer["model"] = bpe_model(tokens);
    add_byte_level(metadata, splitting, tokenizer);
    adds_bos = splitting.adds_bos;
  } else {
    tokenizer["model"] =
        is_unigram ? unigram_model(metadata, tokens) : sentence_piece_bpe(metadata, tokens);
    add_sentence_piece(metadata, is_unigram, tokenizer);
  }

  TextSettings settings{.tokenizer = std::move(tokenizer),
                        .adds_bos = metadata.flag(tokenizer_key("add_bos_token"), adds_bos)};
  // Transformers' names, and the file's, whose misspelling is part of the format.
  constexpr std::pair<const char*, const char*> kNames[] = {
      {"bos_token", "bos"},     {"eos_token", "eos"},       {"unk_token", "unknown"},
      {"pad_token", "padding"}, {"sep_token", "seperator"}, {"mask_token", "mask"}};
  for (const auto& [variable, name] : kNames) {
    if (const auto id = special_id(metadata, name, tokens.size())) {
      settings.special_tokens.emplace_back(variable, tokens[*id].text);
    }
  }
  for (const char* name : {"eos", "eot", "eom"}) {
    if (const auto id = special_id(metadata, name, tokens.size())) {
      settings.stop_tokens.push_back(*id);
    }
  }
  for (std::uint32_t id = 0; id < tokens.size(); ++id) {
    if (is_stop_token(tokens[id].text)) settings.stop_tokens.push_back(id);
  }
  return settings;
}

}  // namespace Llama
