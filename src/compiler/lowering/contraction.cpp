// Sums of products.

#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/product_chains.hpp"
#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/slices.hpp"
#include "compiler/mlir/sums.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;

/// `x` with one axis for each loop: where a loop walks several, their diagonal.
LoopOperand diagonal(OperationState& state, const LoopOperand& x) {
  std::vector<std::int64_t> loops;
  std::vector<std::int64_t> new_axes;
  Extents extents;
  for (std::size_t axis = 0; axis < x.loops.size(); ++axis) {
    const std::int64_t new_axis = std::ranges::find(loops, x.loops[axis]) - loops.begin();
    if (new_axis == std::ssize(loops)) {
      loops.push_back(x.loops[axis]);
      extents.push_back(x.value.type.extents[axis]);
    }
    state.require_equal(extents[new_axis], x.value.type.extents[axis], kPairsDiffer);
    new_axes.push_back(new_axis);
  }
  if (loops == x.loops) return x;
  return {picked(state.block(), x.value, extents,
                 [&](Block&, const Indices& place) { return at_axes(place, new_axes); }),
          loops};
}

/// `factors`, with `loop` added up inside the one factor that it walks.
std::vector<LoopOperand> without_loop(Block& block, std::vector<LoopOperand> factors,
                                      std::int64_t loop) {
  for (LoopOperand& x : factors) {
    const std::int64_t axis = std::ranges::find(x.loops, loop) - x.loops.begin();
    if (axis < std::ssize(x.loops)) {
      x = {sum_along(block, x.value, {axis}), Sdk::spliced(x.loops, axis, axis, {})};
    }
    for (std::int64_t& later : x.loops) later -= later > loop ? 1 : 0;
  }
  return factors;
}

/// With `may_repeat`, an axis of the static extent 1 repeats for the other operand.
void define_sum(OperationState& state, const Loops& nest, bool may_repeat) {
  std::vector<LoopOperand> factors;
  Extents extents(nest.result_rank, 1);
  for (const std::vector<std::int64_t>& loops : nest.of_operands) {
    const LoopOperand& x =
        factors.emplace_back(diagonal(state, {state.summand(factors.size()), loops}));
    for (std::size_t axis = 0; axis < x.loops.size(); ++axis) {
      extents.resize(std::max<std::size_t>(extents.size(), x.loops[axis] + 1), 1);
      Extent& extent = extents[x.loops[axis]];
      if (extent.size == 1) extent = x.value.type.extents[axis];
    }
  }
  for (LoopOperand& x : factors) {
    if (!may_repeat)
      x.value = state.require_extents(x.value, at_axes(extents, x.loops), kPairsDiffer);
    x = state.repeating(x.value, x.loops, extents, kPairsDiffer);
  }
  const Extents result(extents.begin(), extents.begin() + std::int64_t(nest.result_rank));
  state.require_size(result);
  std::size_t summed = extents.size() - result.size();
  // IREE fails on a product that sums an axis which only one factor has.
  for (std::int64_t loop = std::ssize(extents) - 1; loop >= std::ssize(result); --loop) {
    const auto walks = [&](const LoopOperand& x) { return std::ranges::count(x.loops, loop) > 0; };
    if (factors.size() > 1 && std::ranges::count_if(factors, walks) == 1) {
      factors = without_loop(state.block(), std::move(factors), loop);
      --summed;
    }
  }
  state.define(sum_of_products(state.block(), factors, result, summed));
}

}  // namespace

void lower(OperationState& state, const Contraction& operation) {
  if (const auto weight = kernel_weight(state.function().module(), operation)) {
    return state.define(multiply_on_kernel(state.function(), {&operation, *weight}));
  }
  const Loops nest = operation.loops();
  if (nest == operation.paired_loops() && lower_decoding(state.function(), operation)) return;
  define_sum(state, nest, operation.kind() == "Einsum");
}

void lower(OperationState& state, const UnaryEinsum& operation) {
  define_sum(state, operation.loops(), false);
}

}  // namespace Mln::Compiler
