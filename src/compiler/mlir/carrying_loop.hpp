#pragma once

// A loop in the VM, in which each step makes a whole tensor from that of the step before.

#include <functional>

#include "compiler/mlir/index.hpp"

namespace Mln::Compiler::Mlir {

/// `x` in a form that a step can hand on to the next.
///
/// IREE loses the offset of a dynamic tensor that a loop takes from an allocation shared with
/// others, when their sizes could overflow. After a barrier it has no offset.
TensorValue fit_to_carry(Block& block, const TensorValue& x);

/// Gets the step's `index` and the value so far. Returns the next, of the same type, which must be
/// `fit_to_carry` unless a `Routine` of this step has just made it.
using LoopStep = std::function<TensorValue(const Ssa&, const TensorValue&)>;

/// The value after `count` steps. `step` writes to `body`, which is `outer.nested()`.
TensorValue carrying_loop(Block& outer, Block& body, const Index& count, const TensorValue& initial,
                          const LoopStep& step);

}  // namespace Mln::Compiler::Mlir
