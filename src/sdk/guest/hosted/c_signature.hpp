#pragma once

// How the library reads what MLN_IMPORT and MLN_PUBLISH describe.

#include <cstddef>
#include <span>
#include <string>

#include <mln/c/binding.h>

namespace Mln::Sdk::Native::Detail {

/// As many as MLN_DETAIL_EACH takes.
inline constexpr std::size_t kMaxCParameters = 12;

/// The layout of every MLN_SEQUENCE.
struct Sequence {
  const void* data;
  std::size_t size;
};

[[nodiscard]] inline std::span<const mln_detail_type* const> parameters_of(
    const mln_detail_function& function) {
  const mln_detail_type* const* end = function.types + 1;
  while (*end != nullptr) ++end;
  return {function.types + 1, end};
}

/// As `signature_text` spells it.
[[nodiscard]] inline std::string signature_of(const mln_detail_function& function) {
  std::string parameters;
  for (const mln_detail_type* type : parameters_of(function)) {
    parameters.append(parameters.empty() ? "" : ", ").append(type->spelling);
  }
  return function.types[0]->spelling + ("(" + parameters + ")");
}

}  // namespace Mln::Sdk::Native::Detail
