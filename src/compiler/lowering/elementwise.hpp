#pragma once

// The parts of the elementwise lowerings that other operations are built from.

#include <mln/sdk/functional/elementwise.hpp>

#include "compiler/lowering/operation_state.hpp"

namespace Mln::Compiler {

/// The dtype in which `operation` takes its operand `index`.
[[nodiscard]] DType operand_dtype(const Sdk::Functional::Elementwise& operation, std::size_t index);

/// One element of the result, from one of each operand.
Mlir::Ssa compute_element(Mlir::Block& block, const Sdk::Functional::Elementwise& operation,
                          const std::vector<Mlir::Ssa>& elements);

/// Computes a tensor of the shape of the operation's first result, from `operands`, which repeat
/// along their axes of extent 1. The call fails if their other extents differ.
Mlir::TensorValue broadcasting_loop_nest(OperationState& state,
                                         std::vector<Mlir::LoopOperand> operands, DType dtype,
                                         const Mlir::LoopBody& body);

}  // namespace Mln::Compiler
