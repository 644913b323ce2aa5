#pragma once

// One `lower` for each family of operations, under the name of the file that has it. Each writes
// the MLIR of an operation whose operands are already defined, and defines its results.

#include <mln/sdk/functional.hpp>

#include "compiler/lowering/imported.hpp"
#include "compiler/lowering/operation_state.hpp"

namespace Mln::Compiler {

/// Picks the function below by the operation's type, and applies the policy's dtype to the result.
void lower_operation(FunctionState& function, const Sdk::Operation& operation);

// elementwise.cpp
void lower(OperationState& state, const Sdk::Functional::Elementwise& operation);
void lower(OperationState& state, const Sdk::Functional::Convert& operation);
void lower(OperationState& state, const Sdk::Functional::BitcastConvert& operation);
void lower(OperationState& state, const Sdk::Functional::OptimizationBarrier& operation);

// generators.cpp
void lower(OperationState& state, const Sdk::Functional::Counting& operation);
void lower(OperationState& state, const Sdk::Functional::Rng& operation);
void lower(OperationState& state, const Sdk::Functional::RngBitGenerator& operation);

// layout.cpp
void lower(OperationState& state, const Sdk::Functional::Reshape& operation);
void lower(OperationState& state, const Sdk::Functional::DynamicReshape& operation);
void lower(OperationState& state, const Sdk::Functional::Flatten& operation);
void lower(OperationState& state, const Sdk::Functional::Unflatten& operation);
void lower(OperationState& state, const Sdk::Functional::Transpose& operation);
void lower(OperationState& state, const Sdk::Functional::Reverse& operation);
void lower(OperationState& state, const Sdk::Functional::Concatenate& operation);
void lower(OperationState& state, const Sdk::Functional::Broadcast& operation);
void lower(OperationState& state, const Sdk::Functional::DynamicBroadcast& operation);
void lower(OperationState& state, const Sdk::Functional::Expand& operation);
void lower(OperationState& state, const Sdk::Functional::Pad& operation);
void lower(OperationState& state, const Sdk::Functional::DynamicPad& operation);

// indexing.cpp
void lower(OperationState& state, const Sdk::Functional::Slice& operation);
void lower(OperationState& state, const Sdk::Functional::RealDynamicSlice& operation);
void lower(OperationState& state, const Sdk::Functional::DynamicSlice& operation);
void lower(OperationState& state, const Sdk::Functional::DynamicUpdateSlice& operation);
void lower(OperationState& state, const Sdk::Functional::Gather& operation);
void lower(OperationState& state, const Sdk::Functional::GetDimensionSize& operation);
void lower(OperationState& state, const Sdk::Functional::SetDimensionSize& operation);

// scatter.cpp
void lower(OperationState& state, const Sdk::Functional::Scatter& operation);

// reduction.cpp
void lower(OperationState& state, const Sdk::Functional::AxisReduction& operation);

// normalization.cpp
void lower(OperationState& state, const Sdk::Functional::BatchNorm& operation);

// ordering.cpp
void lower(OperationState& state, const Sdk::Functional::Sort& operation);

// contraction.cpp
void lower(OperationState& state, const Sdk::Functional::Contraction& operation);
void lower(OperationState& state, const Sdk::Functional::UnaryEinsum& operation);

// linear_algebra.cpp
void lower(OperationState& state, const Sdk::Functional::Cholesky& operation);
void lower(OperationState& state, const Sdk::Functional::TriangularSolve& operation);

// convolution.cpp
void lower(OperationState& state, const Sdk::Functional::Conv2D& operation);

// pooling.cpp
void lower(OperationState& state, const Sdk::Functional::MaxPool2D& operation);
void lower(OperationState& state, const Sdk::Functional::AveragePool2D& operation);
void lower(OperationState& state, const Sdk::Functional::Upsample& operation);

// attention.cpp
void lower(OperationState& state, const Sdk::Functional::Attention& operation);

// transformer.cpp
void lower(OperationState& state, const Sdk::Functional::RmsNorm& operation);
void lower(OperationState& state, const Sdk::Functional::LayerNorm& operation);
void lower(OperationState& state, const Sdk::Functional::Rotary& operation);
void lower(OperationState& state, const Sdk::Functional::PackedAttention& operation);
void lower(OperationState& state, const Sdk::Functional::CachedAttention& operation);

// recurrence.cpp
void lower(OperationState& state, const Sdk::Functional::CausalConv1D& operation);
void lower(OperationState& state, const Sdk::Functional::GatedDeltaRule& operation);

// control.cpp
void lower(OperationState& state, const Sdk::Functional::Loop& operation);
void lower(OperationState& state, const Sdk::Functional::Map& operation);

// host_primitive.cpp
void lower(OperationState& state, const Sdk::Functional::HostPrimitive& operation);

// imported.cpp
void lower(OperationState& state, const ImportedCall& operation);
void lower(OperationState& state, const SharedExtent& operation);

}  // namespace Mln::Compiler
