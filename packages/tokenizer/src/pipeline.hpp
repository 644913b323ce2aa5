#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tokenizer/types.hpp>

namespace Tokenizers {

/// A whole `tokenizer.json`, with the calls that <tokenizer/tokenizer.hpp> describes. It never
/// changes, so any number of threads may use it at once.
class Pipeline {
 public:
  /// Keeps no view of `json`. A Diagnostic about the file has `name` as its location.
  Pipeline(std::string name, std::string_view json);
  ~Pipeline();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::vector<TokenId> encode(std::string_view text,
                                            const EncodeOptions& options) const;
  [[nodiscard]] std::string decode(std::span<const TokenId> ids,
                                   const DecodeOptions& options) const;
  [[nodiscard]] std::optional<TokenId> token_to_id(std::string_view token) const;

 private:
  struct Stages;

  std::string name_;
  std::unique_ptr<const Stages> stages_;
};

}  // namespace Tokenizers
