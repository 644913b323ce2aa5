#pragma once

// How weights reach the operations that use them.

#include <mln/sdk/functional/contraction.hpp>
#include <mln/sdk/functional/indexing.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// The values of `source`, as a tensor of `dtype`.
Mlir::TensorValue weight_tensor(FunctionState& function, const Sdk::Functional::Const& source,
                                DType dtype);

/// Lowers `operation` to code that reads its weight as it is stored: a kernel, or else a loop with
/// the codec's decoding inside. False if it has no such weight.
bool lower_on_kernel(FunctionState& function, const Sdk::Functional::Contraction& operation);
bool lower_on_kernel(FunctionState& function, const Sdk::Functional::Gather& operation);

}  // namespace Mln::Compiler
