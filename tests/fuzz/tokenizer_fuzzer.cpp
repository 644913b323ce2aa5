// An input is a `tokenizer.json`, and a text as the tail.

#include <algorithm>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "byte_level.hpp"
#include "fuzz/harness.hpp"
#include "pipeline.hpp"

namespace Fuzz {
namespace {

using Json = nlohmann::json;
using Tokenizers::Pipeline;
using Ids = std::vector<Tokenizers::TokenId>;

/// Long enough for any run of characters that a step looks at.
constexpr std::size_t kMostTextBytes = 200;
constexpr std::size_t kMostStreamed = 32;

/// Without the bytes that are not UTF-8, as another library sees them.
std::string valid_part(std::string_view text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore));
}

/// It has a token for each byte, and so loses nothing.
std::string byte_level_file() {
  Json file = Json::parse(R"({"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
                              "model": {"merges": []}})");
  for (int byte = 0; byte < 256; ++byte) {
    std::string symbol;
    Tokenizers::ByteLevel::append_symbols(symbol, std::string(1, static_cast<char>(byte)));
    file["model"]["vocab"][symbol] = byte;
  }
  return file.dump();
}

void check_text(std::string_view text, std::string_view valid) {
  static const Pipeline lossless("x", byte_level_file());
  const auto ids = accepted([&] { return lossless.encode(text, {}); }, {4005});
  require(ids.has_value() == (text == valid), "exactly what is not UTF-8 is refused");
  require(!ids || lossless.decode(*ids, {}) == text, "bytes decode to their text");
}

void check_cut(const Pipeline& pipeline, std::string_view text, const Ids& whole) {
  const auto half = static_cast<std::uint32_t>(whole.size() / 2);
  const Ids cut = pipeline.encode(text, {.add_special_tokens = false, .max_length = half});
  require(std::ranges::equal(cut, std::span(whole).first(half)) ||
              std::ranges::equal(cut, std::span(whole).last(half)),
          "a cut text keeps one of its ends");
}

void check_decoding(const Pipeline& pipeline, std::span<const Tokenizers::TokenId> ids,
                    bool skips_special, bool has_byte_tokens) {
  const auto whole = accepted([&] { return pipeline.decode(ids, {skips_special}); }, {4004, 4007});
  if (!whole) return;
  std::string streamed;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    streamed += pipeline.decode(ids.subspan(i, 1), {skips_special, ids.first(i)});
  }
  require(streamed == *whole, "a stream gives the bytes of the whole text");
  require(has_byte_tokens || valid_part(*whole) == *whole, "tokens of text decode to UTF-8");
}

void check_pipeline(const Pipeline& pipeline, std::string_view text, bool has_byte_tokens) {
  const auto encoded = [&](const Tokenizers::EncodeOptions& options) {
    return accepted([&] { return pipeline.encode(text, options); }, {4002, 4004, 4007});
  };
  const auto size = static_cast<std::uint32_t>(text.size());
  const Tokenizers::ByteRange user_text{size / 3, size - size / 4};
  Ids ids = encoded({.user_text = {&user_text, 1}}).value_or(Ids());
  if (const auto bare = encoded({.add_special_tokens = false})) check_cut(pipeline, text, *bare);

  ids.resize(std::min(ids.size(), kMostStreamed));
  // And some that the text does not lead to.
  for (const char byte : text.substr(0, 8)) ids.push_back(byte % 64);
  ids.push_back(pipeline.token_to_id(text).value_or(-1));
  check_decoding(pipeline, ids, size % 2 == 0, has_byte_tokens);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto [json, text] = json_and_tail(text_of({data, size}));
  if (text.size() > kMostTextBytes) return kForeign;
  const std::string valid = valid_part(text);
  check_text(text, valid);
  const auto pipeline = accepted([&] { return std::make_unique<const Pipeline>("x", json); },
                                 {4001, 4002, 4003, 4004, 4007});
  if (pipeline) check_pipeline(**pipeline, valid, json.find("Byte") != std::string_view::npos);
  return 0;
}

}  // namespace Fuzz
