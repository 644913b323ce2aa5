#pragma once

// One function for each family of operations. Each writes the MLIR of an operation whose operands
// are already defined, and defines its results.

#include <mln/sdk/functional.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// Picks the function below by the operation's kind, and applies the policy's dtype to the result.
void lower_operation(FunctionState& function, const Sdk::Operation& operation);

void lower(FunctionState& function, const Sdk::Functional::Elementwise& operation);
void lower(FunctionState& function, const Sdk::Functional::Convert& operation);
void lower(FunctionState& function, const Sdk::Functional::BitcastConvert& operation);
void lower(FunctionState& function, const Sdk::Functional::OptimizationBarrier& operation);

void lower(FunctionState& function, const Sdk::Functional::Counting& operation);
void lower(FunctionState& function, const Sdk::Functional::Rng& operation);
void lower(FunctionState& function, const Sdk::Functional::RngBitGenerator& operation);

void lower(FunctionState& function, const Sdk::Functional::AxisReduction& operation);
void lower(FunctionState& function, const Sdk::Functional::BatchNorm& operation);
void lower(FunctionState& function, const Sdk::Functional::Sort& operation);

void lower(FunctionState& function, const Sdk::Functional::Loop& operation);
void lower(FunctionState& function, const Sdk::Functional::Map& operation);

}  // namespace Mln::Compiler
