#pragma once

#include <map>

#include "compiler/lowering/function_state.hpp"
#include "compiler/lowering/trace.hpp"

namespace Mln::Compiler {

/// The values of a trace that enter or leave a path whose policy has `optimization_barrier`.
class Barriers {
 public:
  Barriers(const Trace& trace, const Policies& policies);

  /// Puts a barrier on those that `operation`, which has just been lowered, makes.
  void apply(FunctionState& function, const Sdk::Operation& operation) const;

 private:
  std::map<const Sdk::Operation*, std::map<std::size_t, Sdk::Tensor>> crossing_;
};

}  // namespace Mln::Compiler
