#include "compiler/lowering/structure.hpp"

#include "compiler/lowering/families.hpp"

namespace Mln::Compiler {

bool lower_structural(FunctionState& function, const Sdk::Operation& operation) {
  using namespace Sdk::Functional;
  OperationState state(function, operation);
  return lower_as_any<RmsNorm, Rotary, CachedAttention>(function, operation) ||
         lower_as_any<Contraction, UnaryEinsum, Attention, Reshape, DynamicReshape, Flatten,
                      Unflatten, Transpose, Reverse, Concatenate, Broadcast, DynamicBroadcast,
                      Expand, Pad, DynamicPad, Slice, RealDynamicSlice, DynamicSlice,
                      DynamicUpdateSlice, Gather, Scatter, GetDimensionSize, SetDimensionSize,
                      Cholesky, TriangularSolve, Conv2D, MaxPool2D, AveragePool2D, Upsample,
                      CausalConv1D, GatedDeltaRule>(state, operation);
}

}  // namespace Mln::Compiler
