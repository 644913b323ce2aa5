#pragma once

// UTF-8, and the character properties of Hugging Face's engines where they are not those of PCRE2
// and utf8proc.

#include <cstddef>
#include <string>
#include <string_view>

namespace Tokenizers {

/// Raises, with the offset of the first bad byte, unless `text` is UTF-8.
void require_utf8(std::string_view text);

/// Decodes the character at `position` of valid UTF-8, and moves `position` past it.
[[nodiscard]] char32_t next_character(std::string_view text, std::size_t& position);

/// Where the character that ends at `position` begins.
[[nodiscard]] std::size_t previous_position(std::string_view text, std::size_t position);

void append_character(std::string& text, char32_t character);

[[nodiscard]] bool is_white_space(char32_t character);

/// Whether `tokenizers`, which normalizes by Unicode 9, knows nothing of `character`.
[[nodiscard]] bool is_newer_than_normalizer(char32_t character);

// Each of these gives the inside of a PCRE2 character class.

/// One character, escaped.
[[nodiscard]] std::string class_of_character(char32_t character);
/// A general category, such as `L` or `Nd`, as Unicode 16 has it.
[[nodiscard]] std::string class_of_category(std::string_view category);
/// Rust's `char::is_numeric`.
[[nodiscard]] std::string class_of_numbers();
/// `\s`, without the U+180E that PCRE2 adds.
[[nodiscard]] std::string class_of_white_space();
/// `\S`.
[[nodiscard]] std::string class_of_all_but_white_space();

}  // namespace Tokenizers
