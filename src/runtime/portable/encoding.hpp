#pragma once

// Values that travel between the Runtime and the code of an artifact as bytes.

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include <mln/sdk/native/abi.h>
#include <mln/buffer.hpp>
#include <mln/error.hpp>
#include <mln/sdk/native/serialization.hpp>

namespace Mln {

template <typename X>
[[nodiscard]] Buffer encode(const X& value) {
  return Buffer(std::span<const std::byte>(Sdk::Native::serialize(value)));
}

template <typename X>
[[nodiscard]] X decode(const Buffer& buffer) {
  std::vector<std::byte> bytes(buffer.size());
  buffer.read(bytes);
  return Sdk::Native::deserialize<X>(bytes);
}

/// How Wasm passes a Diagnostic: domain, number, message, location and help.
using DiagnosticFields =
    std::tuple<std::string, std::uint32_t, std::string, std::string, std::string>;

[[nodiscard]] inline mln_native_text to_native(std::string_view text) {
  return {text.data(), text.size()};
}

[[nodiscard]] inline std::string_view from_native(mln_native_text text) {
  return {text.data, text.size};
}

/// Points into `failure`.
[[nodiscard]] inline mln_native_diagnostic to_native(const Diagnostic& failure) {
  return {to_native(failure.domain()), to_native(failure.message()), to_native(failure.location()),
          to_native(failure.help()), failure.number()};
}

[[nodiscard]] inline Diagnostic from_native(const mln_native_diagnostic& failure) {
  return {std::string(from_native(failure.domain)), failure.code,
          std::string(from_native(failure.message)), std::string(from_native(failure.location)),
          std::string(from_native(failure.help))};
}

}  // namespace Mln
