// Operations that scale an image down or up.

#include <limits>

#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/windows.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// Gets what has been folded so far, and the next pixel.
using Combine = Ssa (*)(Block&, const Ssa&, const Ssa&, DType);

Ssa sum(Block& block, const Ssa& so_far, const Ssa& next, DType dtype) {
  return binary(block, "Add", so_far, next, dtype);
}

Ssa larger(Block& block, const Ssa& so_far, const Ssa& next, DType dtype) {
  if (!is_floating_point(dtype)) return binary(block, "Maximum", so_far, next, dtype);
  // Not a `maximumf`, whose unused vector lanes IREE fills with -0.
  const Expr candidate(block, next);
  return block.select(((candidate > Expr(block, so_far)) | candidate.is_nan()).ssa(), next, so_far);
}

/// Folds each window with `combine`, for which `neutral` changes nothing.
TensorValue pool(OperationState& state, const Windowed& operation, Combine combine,
                 double neutral) {
  Block& block = state.block();
  const TensorValue x = state.summand(0);
  const DType dtype = x.type.dtype;
  const auto [image, places] = slide(state, operation, x, neutral);
  // It only gives the window's loops their extents.
  const TensorValue window =
      uninitialized(block, {{operation.window[0], operation.window[1]}, dtype});
  const TensorType result{Sdk::spliced(x.type.extents, 2, 3, places), dtype};
  return folding_loop_nest(
      block, {{image, {}, "d0, d1, " + pixel_under(operation, 2, 4)}, {window, {4, 5}}},
      fill(block, result, number(block, neutral, dtype)), 2,
      [&](Block& body, const std::vector<Ssa>& elements) {
        return combine(body, elements[2], elements[0], dtype);
      });
}

TensorValue max_pool_on_kernel(OperationState& state, const MaxPool2D& operation) {
  const TensorValue x = state.summand(0);
  const Extents places = window_places(state, operation, x);
  const Extents result = Sdk::spliced(x.type.extents, 2, 3, places);
  state.require_size(result);
  // A dynamic width is taken to be a usual one.
  const std::int64_t width = places[1].is_dynamic() ? 64 : places[1].size;
  return state.function().call({.name = "mln_max_pool2d_f32",
                                .inputs = {x},
                                .output = TensorType{result},
                                .rows = product(state.block(), Sdk::at_axes(result, {0, 1, 2})),
                                .scalars = window_axes(operation, operation.stride, x, places),
                                .tiling = M::Kernels::row_tiling(width)})[0];
}

}  // namespace

void lower(OperationState& state, const MaxPool2D& operation) {
  const Sdk::Tensor& image = operation.operands()[0];
  if (is_floating_point(dtype_of(image)) && !Sdk::has_zero_extent(image.shape)) {
    return state.define(max_pool_on_kernel(state, operation));
  }
  const bool is_bool = operation.results().front().dtype == DType::Bool;
  state.define(
      pool(state, operation, larger, is_bool ? 0 : -std::numeric_limits<double>::infinity()));
}

void lower(OperationState& state, const AveragePool2D& operation) {
  const TensorValue sums = pool(state, operation, sum, 0);
  const auto area = static_cast<float>(Sdk::extent_product(operation.window));
  state.define(loop_nest(state.block(), {{sums, loop_range(4)}}, sums.type,
                         [&](Block& body, const std::vector<Ssa>& elements) {
                           return body.apply("arith.divf", {elements[0], body.real(area)});
                         }));
}

void lower(OperationState& state, const Upsample& operation) {
  LoopOperand x{state.operand(0), {}};
  const Extents& own = x.value.type.extents;
  const Sdk::Shape factors =
      Sdk::joined(Sdk::Shape(own.size() - operation.factors.size(), 1), operation.factors);
  // Each axis is followed by one along which its elements repeat, and then the two are merged.
  Extents split;
  Extents merged;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    x.loops.push_back(std::ssize(split));
    split.push_back(own[axis]);
    if (factors[axis] != 1) split.emplace_back(factors[axis]);
    merged.push_back((state.index(own[axis]) * factors[axis]).extent());
  }
  state.require_size(split);
  state.define(reshape(state.block(), walked(state.block(), x, split), merged));
}

}  // namespace Mln::Compiler
