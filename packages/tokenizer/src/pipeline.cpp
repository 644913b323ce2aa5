#include "pipeline.hpp"

#include <algorithm>
#include <utility>

#include "added_tokens.hpp"
#include "bpe.hpp"
#include "byte_level.hpp"
#include "errors.hpp"
#include "post_processor.hpp"
#include "tokenizer_file.hpp"

namespace Tokenizers {
namespace {

// Offsets are 32 bits, and NFKD and the byte alphabet can make a text 22 times as long.
constexpr std::size_t MaxTextBytes = std::size_t{128} << 20;

void check_whole_file_settings(const Setting& root) {
  if (!root["version"].is_null() && root["version"].text() != "1.0") {
    root["version"].refuse("the supported version is 1.0");
  }
  for (const char* key : {"truncation", "padding"}) {
    if (!root[key].is_null()) root[key].refuse("set it to null, and cut or pad the ids yourself");
  }
}

void check_decoder(const Setting& decoder) {
  const std::vector<Setting> steps = steps_of(decoder, "decoders");
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Setting type = steps[index]["type"];
    if (index > 0 || type.text() != "ByteLevel") type.refuse("the decoder must be one ByteLevel");
  }
}

std::unique_ptr<Model> read_model(const Setting& model, TokenizerFile& file) {
  if (model.is_null()) model.reject("is missing: this is not a `tokenizer.json`");
  // Old files have no type, and there only BPE has merges.
  const Setting type = model["type"];
  if (type.is_null() ? model["merges"].is_null() : type.text() != "BPE") {
    type.refuse("the supported model is byte-level BPE");
  }
  return make_bpe(model, Vocabulary(std::move(file.tokens), std::move(file.ids)), file.merges);
}

/// The marks of a MarkedText.
std::string mark(std::span<const ByteRange> user_text, std::size_t text_size) {
  std::string marks(user_text.empty() ? 0 : text_size, '\0');
  for (const ByteRange range : user_text) {
    if (range.begin > range.end || range.end > text_size) {
      Mln::raise(Errors::BadRange, range.begin, range.end, text_size);
    }
    std::fill(marks.begin() + range.begin, marks.begin() + range.end, MarkedText::User);
  }
  return marks;
}

}  // namespace

struct Pipeline::Stages {
  Stages(const Setting& root, TokenizerFile& file)
      : model(read_model(root["model"], file)),
        normalizer(root["normalizer"]),
        added_tokens(root["added_tokens"], model->vocabulary(), normalizer),
        pre_tokenizer(root["pre_tokenizer"]),
        post_processor(read_post_processor(root["post_processor"])) {
    check_whole_file_settings(root);
    check_decoder(root["decoder"]);
  }

  void tokenize(MarkedText text, AddedTokens::Stage stage, std::vector<TokenId>& ids) const {
    MarkedString storage;
    for (const AddedTokens::Piece& piece : added_tokens.split(text, stage)) {
      if (piece.id) {
        ids.push_back(*piece.id);
      } else if (stage == AddedTokens::Stage::Original) {
        tokenize(normalizer.normalize(piece.text, storage), AddedTokens::Stage::Normalized, ids);
      } else {
        model->tokenize(pre_tokenizer.split(piece.text.text), ids);
      }
    }
  }

  std::unique_ptr<Model> model;
  Normalizer normalizer;
  AddedTokens added_tokens;
  PreTokenizer pre_tokenizer;
  PostProcessor post_processor;
};

Pipeline::Pipeline(std::string name, std::string_view json) : name_(std::move(name)) {
  try {
    TokenizerFile file = read_tokenizer_file(json);
    stages_ = std::make_unique<Stages>(Setting(file.settings), file);
  } catch (const Mln::Diagnostic& failure) {
    Mln::raise(failure.with_location(name_));
  }
}

Pipeline::~Pipeline() = default;

std::vector<TokenId> Pipeline::encode(std::string_view text, const EncodeOptions& options) const {
  if (text.size() > MaxTextBytes) {
    Mln::raise(Errors::PastLimit, Mln::message("a text of {} bytes", text.size()), "128 MiB");
  }
  require_utf8(text);
  const std::string marks = mark(options.user_text, text.size());
  const auto& [before, after] = stages_->post_processor;
  std::vector<TokenId> ids;
  if (options.add_special_tokens) ids = before;
  try {
    stages_->tokenize({text, marks}, AddedTokens::Stage::Original, ids);
  } catch (const Mln::Diagnostic& failure) {
    Mln::raise(failure.with_location(name_));
  }
  if (options.add_special_tokens) ids.insert(ids.end(), after.begin(), after.end());
  return ids;
}

std::string Pipeline::decode(std::span<const TokenId> ids, const DecodeOptions& options) const {
  std::string bytes;
  for (const TokenId id : ids) {
    if (const AddedTokens::Token* added = stages_->added_tokens.token(id)) {
      if (added->special && options.skip_special_tokens) continue;
      ByteLevel::append_bytes(bytes, added->content);
    } else if (const auto token = stages_->model->vocabulary().token(id)) {
      ByteLevel::append_bytes(bytes, *token);
    }
  }
  return bytes;
}

std::optional<TokenId> Pipeline::token_to_id(std::string_view token) const {
  if (const auto id = stages_->added_tokens.find(token)) return id;
  return stages_->model->vocabulary().find(token);
}

}  // namespace Tokenizers
