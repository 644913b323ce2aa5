#pragma once

// Text as it enters an orchestration.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <mln/buffer.hpp>
#include <mln/error.hpp>

namespace Mln::Sdk {
namespace Detail {

inline constexpr Error kInputTooLarge{1040, "the input has {} bytes, but the limit is {}"};
inline constexpr Error kNotUtf8{1041, "{} is not UTF-8 text, at byte {}"};

/// The size of the character that starts `text`, which is not empty, or 0 if that is not UTF-8.
[[nodiscard]] inline std::size_t character_size(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < size) return 0;
  std::uint32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = (code << 6) | (next & 0x3F);
  }
  constexpr std::uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast[size - 2] || code > 0x10FFFF || is_surrogate ? 0 : size;
}

}  // namespace Detail

/// Raises E1041, which names `subject` and the byte, unless `text` is UTF-8.
inline void check_utf8(std::string_view text, std::string_view subject) {
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t size = Detail::character_size(text.substr(offset));
    if (size == 0) {
      raise(diagnostic(Detail::kNotUtf8, subject, offset).with_help("save or convert it as UTF-8"));
    }
    offset += size;
  }
}

/// A copy of the bytes of `input`. Raises E1040, before it allocates, if they exceed `limit`.
[[nodiscard]] inline std::string read_bytes(const Buffer& input, std::size_t limit = SIZE_MAX) {
  if (input.size() > limit) raise(Detail::kInputTooLarge, input.size(), limit);
  std::string bytes(input.size(), '\0');
  input.read(std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

/// Likewise for UTF-8 text, without the byte order mark that some editors write.
[[nodiscard]] inline std::string read_text(const Buffer& input, std::size_t limit = SIZE_MAX) {
  std::string text = read_bytes(input, limit);
  check_utf8(text, "the input");
  if (constexpr std::string_view kMark = "\uFEFF"; text.starts_with(kMark)) {
    text.erase(0, kMark.size());
  }
  return text;
}

/// `text` without white space at either end, as Python's `str.strip` leaves it. Not a copy.
[[nodiscard]] inline std::string_view strip(std::string_view text) {
  constexpr std::string_view kSpaces =
      " \t\n\v\f\r\x1C\x1D\x1E\x1F\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
      "\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000";
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (std::string_view rest = kSpaces; !rest.empty();) {
      const std::string_view space = rest.substr(0, Detail::character_size(rest));
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
      rest.remove_prefix(space.size());
    }
  }
  return text;
}

}  // namespace Mln::Sdk
