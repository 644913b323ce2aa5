#pragma once

// How weights reach the operations that use them.

#include <mln/sdk/functional/contraction.hpp>
#include <mln/sdk/functional/indexing.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// How `x` would be stored for a primitive, if it is a matrix from the checkpoint.
[[nodiscard]] std::optional<StoredWeight> packed_matrix(const ModuleState& module,
                                                        const Sdk::Tensor& x, bool transposed);

/// The values of `source`, as a tensor of `dtype`.
Mlir::TensorValue weight_tensor(FunctionState& function, const Sdk::Functional::Const& source,
                                DType dtype);

/// Lowers `operation` to a loop with its weight's decoding inside. False if it has no such weight.
bool lower_decoding(FunctionState& function, const Sdk::Functional::Contraction& operation);
/// The same, or to a kernel if there is one for the table's codec.
bool lower_look_up(FunctionState& function, const Sdk::Functional::Gather& operation);

}  // namespace Mln::Compiler
