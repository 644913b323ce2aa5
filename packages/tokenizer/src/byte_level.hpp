#pragma once

// GPT-2's alphabet, in which a byte-level vocabulary is spelled: a printable Latin-1 byte stands
// for itself, and the 68 others are numbered from U+0100.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "unicode.hpp"

namespace Tokenizers::ByteLevel {

inline constexpr char32_t AlphabetEnd = 0x100 + 68;

inline constexpr auto SymbolOfByte = [] {
  std::array<char32_t, 256> symbols{};
  char32_t spare = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    symbols[byte] = printable ? byte : spare++;
  }
  return symbols;
}();

/// -1 for a character outside the alphabet.
inline constexpr auto ByteOfSymbol = [] {
  std::array<std::int16_t, AlphabetEnd> bytes{};
  bytes.fill(-1);
  for (std::size_t byte = 0; byte < 256; ++byte) {
    bytes[SymbolOfByte[byte]] = static_cast<std::int16_t>(byte);
  }
  return bytes;
}();

inline void append_symbols(std::string& symbols, std::string_view bytes) {
  for (const char byte : bytes) {
    append_character(symbols, SymbolOfByte[static_cast<unsigned char>(byte)]);
  }
}

/// A token with a character outside the alphabet, as an added one may have, stands for itself.
inline void append_bytes(std::string& bytes, std::string_view token) {
  const std::size_t begin = bytes.size();
  for (std::size_t position = 0; position < token.size();) {
    const char32_t symbol = next_character(token, position);
    if (symbol >= AlphabetEnd || ByteOfSymbol[symbol] < 0) {
      bytes.resize(begin);
      bytes += token;
      return;
    }
    bytes += static_cast<char>(ByteOfSymbol[symbol]);
  }
}

}  // namespace Tokenizers::ByteLevel
