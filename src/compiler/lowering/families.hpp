#pragma once

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// Calls the overload of `lower` for the first of `Families` that `operation` belongs to, if any.
template <typename... Families>
bool lower_as_any(FunctionState& function, const Sdk::Operation& operation) {
  const auto lower_as = [&](const auto* member) {
    if (member != nullptr) lower(function, *member);
    return member != nullptr;
  };
  return (lower_as(dynamic_cast<const Families*>(&operation)) || ...);
}

}  // namespace Mln::Compiler
