#pragma once

// One function for each family of operations. Each writes the MLIR of an operation whose operands
// are already defined, and defines its results.

#include <mln/sdk/functional.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// Picks the function below by the operation's kind.
void lower_operation(FunctionState& function, const Sdk::Operation& operation);

void lower(FunctionState& function, const Sdk::Functional::Unary& operation);
void lower(FunctionState& function, const Sdk::Functional::Binary& operation);
void lower(FunctionState& function, const Sdk::Functional::Convert& operation);
void lower(FunctionState& function, const Sdk::Functional::AxisReduction& operation);

}  // namespace Mln::Compiler
