#pragma once

// The `{}` substitution behind `Mln::raise`. It is not fmt or <format>, because every package
// includes it: Wasm has no fmt, and the oldest supported libstdc++ has no <format>.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace Mln {
namespace Detail {

[[nodiscard]] std::string number_text(double value);
[[nodiscard]] std::string shape_text(std::span<const std::int64_t> shape);
[[nodiscard]] std::string substitute(std::string_view pattern,
                                     std::initializer_list<std::string> arguments);

template <typename T>
[[nodiscard]] std::string to_text(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, char>) {
    return std::string(1, value);
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return number_text(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::is_convertible_v<const T&, std::span<const std::int64_t>>) {
    return shape_text(value);
  } else if constexpr (requires { value.string(); }) {
    return value.string();
  } else {
    return std::string(dtype_name(value));
  }
}

}  // namespace Detail

/// Replaces each `{}` of `pattern` by the next argument, whatever the locale; `{{` and `}}` give
/// one brace. An argument is text, a number, a path, a `DType` or a shape (`[?, 3]`).
template <typename... Args>
[[nodiscard]] std::string message(std::string_view pattern, const Args&... arguments) {
  return Detail::substitute(pattern, {Detail::to_text(arguments)...});
}

}  // namespace Mln
