#pragma once

#include <string>
#include <string_view>

namespace Tokenizers {

/// UTF-8 text that knows which of its bytes the user typed.
struct MarkedText {
  static constexpr char User = 1;

  std::string_view text;
  /// One for each byte of `text`, `User` or 0. Empty if there is no user's text at all.
  std::string_view marks;

  [[nodiscard]] bool is_users(std::size_t position) const {
    return !marks.empty() && marks[position] == User;
  }

  [[nodiscard]] MarkedText slice(std::size_t begin, std::size_t end) const {
    return {text.substr(begin, end - begin),
            marks.empty() ? marks : marks.substr(begin, end - begin)};
  }
};

/// Owns what a MarkedText views.
struct MarkedString {
  std::string text;
  std::string marks;
};

}  // namespace Tokenizers
