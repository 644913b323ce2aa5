#include "compiler/lowering/operations.hpp"

namespace Mln::Compiler {
namespace {

using namespace Sdk::Functional;

constexpr Error kIntegerPrecision{2025,
                                  "the policy's dtype `{}` cannot hold the floats of this {}"};

/// Calls the overload of `lower` for the first of `Families` that the operation is in, if any.
template <typename... Families>
bool lower_as_any(OperationState& state) {
  const auto lower_as = [&](const auto* member) {
    if (member != nullptr) lower(state, *member);
    return member != nullptr;
  };
  return (lower_as(dynamic_cast<const Families*>(&state.operation())) || ...);
}

template <typename... Families>
bool is_any(const Sdk::Operation& operation) {
  return ((dynamic_cast<const Families*>(&operation) != nullptr) || ...);
}

/// Whether a policy's dtype rounds the first result. It does not round what is only made, moved or
/// picked, nor a reduction: a sum is often far larger than what is computed from it.
bool computes_activations(const Sdk::Operation& operation) {
  return result_dtype(operation) == DType::Float32 &&
         is_any<Unary, Binary, Map, BatchNorm, Contraction, Cholesky, TriangularSolve, Conv2D,
                Attention, RmsNorm, LayerNorm, Rotary, PackedAttention, CachedAttention,
                Recurrence>(operation);
}

}  // namespace

void lower_operation(FunctionState& function, const Sdk::Operation& operation) {
  // Inputs are the function's arguments, and each user of a constant takes it in its own way.
  if (is_any<Input, Const, Literal>(operation)) return;
  function.block().locate(operation.path());
  OperationState state(function, operation);
  if (!lower_as_any<Convert, Elementwise, BitcastConvert, OptimizationBarrier, Counting, Rng,
                    RngBitGenerator, Reshape, DynamicReshape, Flatten, Unflatten, Transpose,
                    Reverse, Concatenate, Broadcast, DynamicBroadcast, Expand, Pad, DynamicPad,
                    Slice, RealDynamicSlice, DynamicSlice, DynamicUpdateSlice, Gather,
                    GetDimensionSize, SetDimensionSize, Scatter, AxisReduction, BatchNorm, Sort,
                    Contraction, UnaryEinsum, Cholesky, TriangularSolve, Conv2D, MaxPool2D,
                    AveragePool2D, Upsample, Attention, RmsNorm, LayerNorm, Rotary, PackedAttention,
                    CachedAttention, CausalConv1D, GatedDeltaRule, Loop, Map, HostPrimitive,
                    ImportedCall, SharedExtent>(state)) {
    refuse(operation, "it is not one of the SDK's operations");
  }
  const DType precision = function.module().policies().dtype(operation.path());
  if (precision == DType::Float32 || !computes_activations(operation)) return;
  if (!is_floating_point(precision)) {
    raise(diagnostic(kIntegerPrecision, precision, operation.kind())
              .with_location(operation.place())
              .with_help("set `dtype` to `f32`, `f16` or `bf16`; to store the weights as integers, "
                         "give them a scheme with a `format` such as `q8`"));
  }
  function.hold(operation, precision);
}

}  // namespace Mln::Compiler
