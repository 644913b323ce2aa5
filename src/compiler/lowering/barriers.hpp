#pragma once

#include <map>
#include <span>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// The values of a graph or of a Loop's body that enter or leave a path whose policy has
/// `optimization_barrier`.
class Barriers {
 public:
  Barriers(std::span<const Sdk::Operation* const> operations, const Policies& policies);

  /// Puts a barrier on those that `operation`, which has just been lowered, makes.
  void apply(FunctionState& function, const Sdk::Operation& operation) const;

 private:
  std::map<const Sdk::Operation*, std::map<std::size_t, Sdk::Tensor>> crossing_;
};

}  // namespace Mln::Compiler
