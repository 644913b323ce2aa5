#pragma once

// The operations that move elements or combine whole axes, in the manner of operations.hpp.

#include <mln/sdk/functional.hpp>

#include "compiler/lowering/function_state.hpp"

namespace Mln::Compiler {

/// Picks the function below by the operation's kind; false if there is none.
bool lower_structural(FunctionState& function, const Sdk::Operation& operation);

void lower(FunctionState& function, const Sdk::Functional::Contraction& operation);

void lower(FunctionState& function, const Sdk::Functional::Reshape& operation);
void lower(FunctionState& function, const Sdk::Functional::Gather& operation);
void lower(FunctionState& function, const Sdk::Functional::DynamicSlice& operation);
void lower(FunctionState& function, const Sdk::Functional::GetDimensionSize& operation);

void lower(FunctionState& function, const Sdk::Functional::RmsNorm& operation);
void lower(FunctionState& function, const Sdk::Functional::Rotary& operation);
void lower(FunctionState& function, const Sdk::Functional::CachedAttention& operation);

}  // namespace Mln::Compiler
