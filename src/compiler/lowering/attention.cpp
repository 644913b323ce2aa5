// Attention with no cache: on its kernel, or for other shapes as two sums around a softmax.

#include <algorithm>
#include <limits>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/slices.hpp"
#include "compiler/mlir/sums.hpp"
#include "mlrt/kernels/arguments.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;
using Sdk::joined;

/// `scores` times the scale, plus the mask if there is one.
TensorValue masked(OperationState& state, const Attention& operation, const TensorValue& scores) {
  const Extents& extents = scores.type.extents;
  std::vector<LoopOperand> operands{{scores, loop_range(extents.size())}};
  if (operation.operands().size() == 4) {
    const TensorValue mask = state.summand(3);
    const std::size_t rank = mask.type.extents.size();
    operands.push_back(state.repeating(mask, loop_range(rank, extents.size() - rank), extents,
                                       "the mask has other extents than the scores"));
  }
  return loop_nest(state.block(), operands, scores.type, [&](Block& body, const auto& elements) {
    const Ssa scaled =
        body.apply("arith.mulf", {elements[0], body.real(static_cast<float>(operation.scale))});
    return operands.size() == 1 ? scaled : body.apply("arith.addf", {scaled, elements[1]});
  });
}

/// `softmax(scores) values`, for `[stack, rows, keys]` and `[stack, keys, size]`.
TensorValue softmax_product(Block& block, const TensorValue& scores, const TensorValue& values) {
  const Extents rows = at_axes(scores.type.extents, {0, 1});
  // With a finite peak, the weights of a row that is all masked are zeros and not NaNs. It is not
  // a `maximumf`, whose unused vector lanes IREE fills with -0.
  const TensorValue peaks =
      folding_loop_nest(block, {{scores, {0, 1, 2}}},
                        fill(block, {rows}, block.real(std::numeric_limits<float>::lowest())), 1,
                        [](Block& body, const std::vector<Ssa>& elements) {
                          return body.apply("arith.maxnumf", elements);
                        });
  const TensorValue weights =
      loop_nest(block, {{scores, {0, 1, 2}}, {peaks, {0, 1}}}, scores.type,
                [](Block& body, const std::vector<Ssa>& elements) {
                  return unary(body, "Exp", body.apply("arith.subf", {elements[0], elements[1]}),
                               DType::Float32);
                });
  const TensorValue totals = sum_of_products(block, {{weights, {0, 1, 2}}}, rows, 1);
  const TensorValue sums = sum_of_products(block, {{weights, {0, 1, 3}}, {values, {0, 3, 2}}},
                                           joined(rows, {values.type.extents[2]}), 1);
  return loop_nest(block, {{sums, {0, 1, 2}}, {totals, {0, 1}}}, sums.type,
                   [](Block& body, const std::vector<Ssa>& elements) {
                     // The peak's own weight is 1, so only a row of zeros has a lower total.
                     const Ssa total = body.apply("arith.maximumf", {elements[1], body.real(1)});
                     return body.apply("arith.divf", {elements[0], total});
                   });
}

/// Computes all the scores, and then their softmax.
TensorValue attend_in_loops(OperationState& state, const Attention& operation) {
  Block& block = state.block();
  const TensorValue q = state.summand(0);
  const TensorValue k = state.summand(1);
  const TensorValue v = state.summand(2);
  const std::int64_t last = std::ssize(q.type.extents) - 1;
  const Extent size =
      state.require_equal(q.type.extents[last], k.type.extents[last], "the keys have another size");
  const Extent keys = k.type.extents[last - 1];
  state.require_equal(keys, v.type.extents[last - 1], "the values have another length");

  // The heads that share a KV head are taken as more rows of one head.
  Index rows = state.index(q.type.extents[last - 1]);
  Index stack = 1;
  for (std::int64_t axis = 0; axis < last - 1; ++axis) {
    const Extent& own = q.type.extents[axis];
    const Extent& shared = k.type.extents[axis];
    state.require_equal(shared, v.type.extents[axis], "the values have other batches or heads");
    if (axis == last - 2 && own.size > 0 && shared.size > 0) {
      rows = rows * (own.size / shared.size);
    } else {
      state.require_equal(own, shared, "the keys have other batches or heads");
    }
    stack = stack * state.index(shared);
  }
  const Extents of_scores = Sdk::spliced(q.type.extents, last, last, {keys});
  const Extents of_result = Sdk::spliced(q.type.extents, last, last, {v.type.extents[last]});
  state.require_size(of_scores);
  state.require_size(of_result);

  const auto stacked = [&](const TensorValue& x, const Extent& height, const Extent& width) {
    return reshape(block, x, {stack.extent(), height, width});
  };
  const TensorValue products = sum_of_products(
      block, {{stacked(q, rows.extent(), size), {0, 1, 3}}, {stacked(k, keys, size), {0, 2, 3}}},
      {stack.extent(), rows.extent(), keys}, 1);
  const TensorValue scores =
      stacked(masked(state, operation, reshape(block, products, of_scores)), rows.extent(), keys);
  return reshape(block, softmax_product(block, scores, stacked(v, keys, of_result.back())),
                 of_result);
}

/// With axes of the extent 1 in front.
TensorValue with_four_axes(Block& block, const TensorValue& x) {
  return reshape(block, x, joined(Extents(4 - x.type.extents.size(), 1), x.type.extents));
}

/// A model has usually just done the same, and IREE then drops both.
TensorValue swap_heads_and_rows(Block& block, const TensorValue& x) {
  return walked(block, {x, {0, 2, 1, 3}}, at_axes(x.type.extents, {0, 2, 1, 3}));
}

bool runs_on_kernel(const Attention& operation) {
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const Sdk::Shape& q = operands[0].shape;
  const Sdk::Shape& k = operands[1].shape;
  const bool has_static_heads = q.size() == 2 || (q.end()[-3] > 0 && k.end()[-3] > 0);
  const bool masks_each_key =
      operands.size() == 3 || (!operands[3].shape.empty() && operands[3].shape.back() != 1);
  return q.size() <= 4 && has_static_heads && masks_each_key &&
         std::ranges::none_of(operands, Sdk::has_zero_extent, &Sdk::Tensor::shape) &&
         q.back() > 0 && q.back() <= M::Kernels::kLargestSequenceHead &&
         operands[2].shape.back() == q.back();
}

TensorValue attend_on_kernel(OperationState& state, const Attention& operation) {
  Block& block = state.block();
  const TensorValue given = state.summand(0);
  const TensorValue q = with_four_axes(block, given);
  const Extents& of_q = q.type.extents;
  TensorValue k = with_four_axes(block, state.summand(1));
  const Extents of_k{of_q[0], k.type.extents[1], k.type.extents[2], of_q[3]};
  state.require_equal(of_q[3], k.type.extents[3], "the keys have another size");
  k = state.require_extents(k, of_k, "the keys have other batches or heads");
  TensorValue v = with_four_axes(block, state.summand(2));
  state.require_equal(of_k[2], v.type.extents[2], "the values have another length");
  v = state.require_extents(v, of_k, "the values have other batches or heads");

  const TensorValue queries = swap_heads_and_rows(block, q);
  const bool has_mask = operation.operands().size() == 4;
  // With no mask, any tensor stands in.
  const TensorValue mask = has_mask ? with_four_axes(block, state.summand(3)) : queries;
  const Extents of_scores{of_q[0], of_q[1], of_q[2], of_k[2]};
  Extents strides(4, 0);
  for (std::size_t axis = 0; has_mask && axis < 4; ++axis) {
    const std::span<const Extent> extents = mask.type.extents;
    if (extents[axis].size == 1) continue;
    state.require_equal(extents[axis], of_scores[axis],
                        "the mask has other extents than the scores");
    strides[axis] = product(block, extents.subspan(axis + 1));
  }
  const TensorValue result = state.function().call(
      {.name = "mln_attention_f32",
       .inputs = {queries, swap_heads_and_rows(block, k), swap_heads_and_rows(block, v), mask},
       .output = queries.type,
       .rows = product(block, at_axes(of_q, {0, 2})),
       .scalars = {of_q[2], of_k[2], of_q[1], of_k[1], of_q[3], has_mask ? 1 : 0, strides[0],
                   strides[1], strides[2], f32_bits(operation.scale)},
       .tiling = M::Kernels::sequence_tiling(of_q[1].size)})[0];
  return reshape(block, swap_heads_and_rows(block, result), given.type.extents);
}

}  // namespace

void lower(OperationState& state, const Attention& operation) {
  state.define(runs_on_kernel(operation) ? attend_on_kernel(state, operation)
                                         : attend_in_loops(state, operation));
}

}  // namespace Mln::Compiler
