#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace Synps {

/// Two lower-case digits for each byte.
[[nodiscard]] inline std::string hexadecimal(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

}  // namespace Synps
