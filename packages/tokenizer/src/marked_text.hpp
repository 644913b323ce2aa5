#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "errors.hpp"

namespace Tokenizers {

/// Where a byte came from, as a set of bits.
using Mark = std::uint8_t;
inline constexpr Mark FromUser = 1;
inline constexpr Mark FromFirstCharacter = 2;

/// A file's steps can make a text longer by any factor, where Unicode's own need 11. And offsets
/// are 32 bits.
inline void require_room(std::size_t size, std::size_t source_size) {
  constexpr std::string_view Rewritten = "the text, as the tokenizer rewrites it,";
  if (size > 64 * source_size + 1024) {
    Mln::raise(Errors::PastLimit, Rewritten, "64 times its length");
  }
  if (size > std::size_t{1} << 30) Mln::raise(Errors::PastLimit, Rewritten, "1 GiB");
}

/// UTF-8 text that knows where its bytes came from.
struct MarkedText {
  std::string_view text;
  /// A Mark for each byte of `text`. Empty if none matters.
  std::string_view marks;

  [[nodiscard]] Mark mark(std::size_t position) const {
    return marks.empty() ? 0 : static_cast<Mark>(marks[position]);
  }

  /// The bits that any of these bytes has.
  [[nodiscard]] Mark mark(std::size_t begin, std::size_t end) const {
    Mark any = 0;
    for (; !marks.empty() && begin < end; ++begin) any |= mark(begin);
    return any;
  }

  [[nodiscard]] MarkedText slice(std::size_t begin, std::size_t end) const {
    return {text.substr(begin, end - begin),
            marks.empty() ? marks : marks.substr(begin, end - begin)};
  }
};

/// Owns what a MarkedText views.
struct MarkedString {
  MarkedString() = default;
  /// Empty, to be filled with what `source` becomes.
  explicit MarkedString(MarkedText source)
      : source_size(source.text.size()), has_marks(!source.marks.empty()) {
    text.reserve(source.text.size());
  }

  /// Gives `mark` to the bytes that were appended to `text` since the last call.
  void mark_new_bytes(Mark mark) {
    require_room(text.size(), source_size);
    if (has_marks) marks.resize(text.size(), static_cast<char>(mark));
  }

  void append(std::string_view bytes, Mark mark) {
    text += bytes;
    mark_new_bytes(mark);
  }

  void append(MarkedText more) {
    text += more.text;
    marks += more.marks;
  }

  std::string text;
  std::string marks;
  std::size_t source_size = 0;
  bool has_marks = false;
};

}  // namespace Tokenizers
