#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tokenizer/types.hpp>

struct pcre2_real_code_8;
struct pcre2_real_match_data_8;
struct pcre2_real_match_context_8;

namespace Tokenizers {

struct Pcre2Deleter {
  void operator()(pcre2_real_code_8* code) const;
  void operator()(pcre2_real_match_data_8* data) const;
  void operator()(pcre2_real_match_context_8* context) const;
};

/// A compiled PCRE2 pattern over UTF-8. Threads share it, and each has its own Matcher.
class Regex {
 public:
  /// Throws std::invalid_argument if PCRE2 rejects `pattern`.
  explicit Regex(std::string_view pattern);

 private:
  friend class Matcher;

  std::unique_ptr<pcre2_real_code_8, Pcre2Deleter> code_;
};

class Matcher {
 public:
  explicit Matcher(const Regex& regex);

  /// Every match in `text`, which must be UTF-8, as Rust's `find_iter` gives them. The result is
  /// valid until the next call. Raises if the pattern backtracks without bound.
  [[nodiscard]] const std::vector<ByteRange>& find_all(std::string_view text);

 private:
  [[nodiscard]] bool search(std::string_view text, std::size_t from, ByteRange& match);

  const Regex& regex_;
  std::unique_ptr<pcre2_real_match_data_8, Pcre2Deleter> data_;
  std::unique_ptr<pcre2_real_match_context_8, Pcre2Deleter> context_;
  std::vector<ByteRange> matches_;
};

}  // namespace Tokenizers
