// Conv2D, in loops where the kernel does not take it.

#include "compiler/lowering/convolution_chains.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/windows.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/slices.hpp"
#include "compiler/mlir/sums.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// With fewer outputs in a group, a copy of each window would be read too few times to pay.
constexpr std::int64_t kFewOutputs = 4;

/// The convolution of `image`, `[batch, groups, inputs, height, width]`, by `weights`,
/// `[groups, outputs, inputs, height, width]`, which has the extents `result`.
TensorValue convolve(OperationState& state, const Conv2D& operation, const TensorValue& image,
                     const TensorValue& weights, const Extents& result) {
  Block& block = state.block();
  const Extents& of_weights = weights.type.extents;
  if ((!result[3].is_dynamic() && !result[4].is_dynamic()) || of_weights[1].size < kFewOutputs) {
    const LoopOperand pixels{image, {}, "d0, d1, d5, " + pixel_under(operation, 3, 6)};
    return sum_of_products(block, {pixels, {weights, {1, 2, 5, 6, 7}}}, result, 3);
  }
  // IREE leaves a dynamic image's convolution scalar, but not a product with its windows' copies.
  const Extents window = Sdk::at_axes(of_weights, {2, 3, 4});
  const Extents of_copies = Sdk::spliced(result, 2, 2, window);
  state.require_size(of_copies);
  const TensorValue copies =
      walked(block, {image, {}, "d0, d1, d2, " + pixel_under(operation, 5, 3)}, of_copies);
  const Extent taps = product(block, window);
  const Extent places = product(block, Sdk::at_axes(result, {3, 4}));
  const LoopOperand rows{reshape(block, weights, Sdk::spliced(of_weights, 2, 4, {taps})),
                         {1, 2, 4}};
  const LoopOperand columns{reshape(block, copies, Sdk::spliced(result, 2, 4, {taps, places})),
                            {0, 1, 4, 3}};
  return reshape(block,
                 sum_of_products(block, {rows, columns}, Sdk::spliced(result, 3, 4, {places}), 1),
                 result);
}

}  // namespace

void lower(OperationState& state, const Conv2D& operation) {
  if (runs_on_kernel(operation)) {
    state.define(convolve_on_kernel(state.function(), {.first = &operation}));
    return;
  }
  Block& block = state.block();
  const Sdk::Shape& of_weights = operation.operands()[1].shape;
  const std::int64_t groups = operation.groups;
  const Extents inputs{groups, of_weights[1]};
  const Extents outputs{groups, of_weights[0] / groups};
  const TensorValue x = convolved_image(state, operation);
  const auto [image, places] = slide(state, operation, x, 0);
  const Extents result = Sdk::joined({x.type.extents[0], of_weights[0]}, places);
  state.require_size(result);

  const auto grouped = [&](const TensorValue& whole, std::int64_t axis, const Extents& parts) {
    return reshape(block, whole, Sdk::spliced(whole.type.extents, axis, axis, parts));
  };
  const TensorValue weights = grouped(state.summand(1), 0, outputs);
  TensorValue sums = convolve(state, operation, grouped(image, 1, inputs), weights,
                              Sdk::spliced(result, 1, 1, outputs));
  if (operation.operands().size() == 3) {
    const TensorValue bias = reshape(block, state.summand(2), outputs);
    sums = loop_nest(block, {{sums, loop_range(5)}, {bias, {1, 2}}}, sums.type,
                     [&](Block& body, const std::vector<Ssa>& elements) {
                       return binary(body, "Add", elements[0], elements[1], bias.type.dtype);
                     });
  }
  state.define(reshape(block, sums, result));
}

}  // namespace Mln::Compiler
