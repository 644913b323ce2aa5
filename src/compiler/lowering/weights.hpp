#pragma once

// How weights reach the operations that use them.

#include <mln/sdk/functional/contraction.hpp>
#include <mln/sdk/functional/indexing.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// The values of `source`, as a tensor of `dtype`.
Mlir::TensorValue weight_tensor(FunctionState& function, const Sdk::Functional::Const& source,
                                DType dtype);

/// Lowers `operation` to a kernel that reads its weight as it is stored, if there is one.
bool lower_on_kernel(FunctionState& function, const Sdk::Functional::Contraction& operation);
bool lower_on_kernel(FunctionState& function, const Sdk::Functional::Gather& operation);

}  // namespace Mln::Compiler
