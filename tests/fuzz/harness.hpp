#pragma once

// What the fuzzers share. An exception that leaves one ends it, and so is a finding.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <mln/error.hpp>

namespace Fuzz {

using Bytes = std::span<const std::uint8_t>;

/// What a fuzzer returns for an input that belongs to another, and is not to be kept.
inline constexpr int kForeign = -1;

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s.\n", claim);
  std::abort();
}

/// What `read` returns, or nothing if it raises. Given `codes`, it may raise only those.
template <typename Read>
auto accepted(const Read& read, std::initializer_list<std::uint32_t> codes = {})
    -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Mln::Diagnostic& failure) {
    bool is_documented = codes.size() == 0;
    for (const std::uint32_t code : codes) is_documented |= code == failure.number();
    if (!is_documented) throw;
    return std::nullopt;
  }
}

/// Reads every byte, so that AddressSanitizer checks them all.
[[clang::no_sanitize("coverage")]] inline void touch(Bytes bytes) {
  const volatile std::uint8_t* first = bytes.data();
  for (std::size_t i = 0, size = bytes.size(); i < size; ++i) static_cast<void>(first[i]);
}

inline void touch(std::string_view text) {
  touch(bytes_of(text));
}

/// The form that json_mutator.cpp works on: JSON, and then perhaps a zero byte and a tail.
inline std::pair<std::string_view, std::string_view> json_and_tail(std::string_view input) {
  const std::size_t end = input.find('\0');
  if (end == std::string_view::npos) return {input, {}};
  return {input.substr(0, end), input.substr(end + 1)};
}

}  // namespace Fuzz
