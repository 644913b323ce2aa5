#pragma once

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// Calls the overload of `lower` for the first of `Families` that `operation` belongs to, if any.
template <typename... Families, typename State>
bool lower_as_any(State& state, const Sdk::Operation& operation) {
  const auto lower_as = [&](const auto* member) {
    if (member != nullptr) lower(state, *member);
    return member != nullptr;
  };
  return (lower_as(dynamic_cast<const Families*>(&operation)) || ...);
}

}  // namespace Mln::Compiler
