#pragma once

#include <string>
#include <string_view>

#include <mln/error.hpp>

namespace M::GraphRT {

inline constexpr Mln::Error kMalformed{3300, "malformed graph bytecode: {}"};
inline constexpr Mln::Error kUnsupported{3301, "the graph needs {}, which is not supported"};
inline constexpr Mln::Error kUnknownImport{3302, "the graph imports unknown host primitive `{}`"};
inline constexpr Mln::Error kUnknownFunction{3303, "the graph has no function `{}`"};
inline constexpr Mln::Error kBadArguments{3304, "wrong arguments for the graph: {}"};
inline constexpr Mln::Error kGraphFailed{3310, "the graph failed: {}"};
inline constexpr Mln::Error kMissingParameter{3320, "the graph needs parameter `{}` of scope `{}`"};
inline constexpr Mln::Error kShortParameter{
    3321, "parameter `{}` has {} bytes, but the graph reads {} at offset {}"};
inline constexpr Mln::Error kPrimitiveFailed{3330, "a host primitive failed: {}"};

[[nodiscard]] inline std::string place_of(std::string_view primitive) {
  return Mln::message("host primitive `{}`", primitive);
}

[[noreturn]] inline void raise_malformed(std::string_view cause) {
  Mln::raise(Mln::diagnostic(kMalformed, cause).with_help("build or copy the file again"));
}

[[noreturn]] inline void raise_unsupported(std::string_view feature) {
  Mln::raise(Mln::diagnostic(kUnsupported, feature));
}

/// For what only shows while the graph runs.
[[noreturn]] inline void raise_failed(std::string_view cause) {
  Mln::raise(kGraphFailed, cause);
}

}  // namespace M::GraphRT
