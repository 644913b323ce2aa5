#pragma once

// What IMPORT and PUBLISH agree on: how each C++ type is passed, and how a signature is spelled.

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mln/sdk/native/abi.h>
#include <mln/buffer.hpp>
#include <mln/sdk/native/serialization.hpp>

namespace Mln::Sdk::Native::Detail {

template <typename X>
concept Scalar = std::is_arithmetic_v<X> && (sizeof(X) == 4 || sizeof(X) == 8);

template <typename X>
inline constexpr bool kIsView = std::is_same_v<X, std::string_view>;
template <typename U>
inline constexpr bool kIsView<std::span<const U>> =
    std::is_trivially_copyable_v<U> && !std::is_same_v<U, bool>;

template <typename X>
constexpr char kind_of() {
  if constexpr (std::is_void_v<X> || Scalar<X>) return MLN_NATIVE_SCALAR;
  return std::is_same_v<X, Buffer> ? MLN_NATIVE_BUFFER : MLN_NATIVE_BYTES;
}

template <Scalar X>
using BitsOf = std::conditional_t<sizeof(X) == 4, std::uint32_t, std::uint64_t>;

template <Scalar X>
std::uint64_t to_bits(X value) {
  return std::bit_cast<BitsOf<X>>(value);
}

template <Scalar X>
X from_bits(std::uint64_t bits) {
  return std::bit_cast<X>(static_cast<BitsOf<X>>(bits));
}

/// The spelling of X in a signature, the same under every compiler and pointer width.
template <typename X>
struct TypeName {
  static std::string text() {
    if constexpr (std::is_void_v<X>) {
      return "void";
    } else if constexpr (std::is_same_v<X, Buffer>) {
      return "Buffer";
    } else if constexpr (std::is_same_v<X, std::string>) {
      return "string";
    } else if constexpr (std::is_same_v<X, std::string_view>) {
      return "span<byte>";
    } else if constexpr (Number<X>) {
      if (sizeof(X) == 1) return "byte";
      const char* family = std::is_floating_point_v<X> ? "f"
                           : std::is_enum_v<X>         ? "enum"
                           : std::is_signed_v<X>       ? "i"
                                                       : "u";
      return family + std::to_string(sizeof(X) * 8);
    } else {
      return "serialized";
    }
  }
};

template <typename... X>
std::string type_list() {
  std::string text;
  ((text += (text.empty() ? "" : ", ") + TypeName<std::remove_cvref_t<X>>::text()), ...);
  return text;
}

template <typename U>
struct TypeName<std::span<const U>> {
  static_assert(kIsView<std::span<const U>>, "a span holds trivially copyable elements, not bool");
  static std::string text() {
    return "span<" + (Number<U> ? type_list<U>() : std::to_string(sizeof(U)) + " bytes") + ">";
  }
};
template <typename X>
struct TypeName<std::vector<X>> {
  static std::string text() { return "vector<" + type_list<X>() + ">"; }
};
template <typename X, std::size_t N>
struct TypeName<std::array<X, N>> {
  static std::string text() { return "array<" + type_list<X>() + ", " + std::to_string(N) + ">"; }
};
template <typename... X>
struct TypeName<std::tuple<X...>> {
  static std::string text() { return "tuple<" + type_list<X...>() + ">"; }
};
template <typename A, typename B>
struct TypeName<std::pair<A, B>> : TypeName<std::tuple<A, B>> {};

/// Such as `u32(span<byte>, f32)`.
template <typename Result, typename... Parameters>
std::string signature_text() {
  static_assert(!kIsView<Result>, "a result cannot be a span: return a vector or a Buffer");
  return type_list<Result>() + "(" + type_list<Parameters...>() + ")";
}

}  // namespace Mln::Sdk::Native::Detail
