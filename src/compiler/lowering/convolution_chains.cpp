#include "compiler/lowering/convolution_chains.hpp"

#include <cmath>
#include <limits>

#include "compiler/lowering/windows.hpp"
#include "compiler/mlir/expression.hpp"
#include "compiler/mlir/slices.hpp"
#include "mlrt/kernels/packing.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using M::Kernels::kPanelRows;
using Sdk::Operation;

/// In `f32` panels. Weights that are not stored so are computed, and then packed, in each call.
TensorValue packed_weights(OperationState& state, const Conv2D& operation) {
  const Sdk::Tensor& weights = operation.operands()[1];
  ModuleState& module = state.function().module();
  const Const* source = as_constant(weights);
  if (source != nullptr && !source->weight.value && !module.is_component(*source) &&
      result_dtype(operation) == DType::Float32 && module.codecs().storing(*source).is_f32()) {
    StoredWeight stored = dense_weight(*source);
    stored.panels = module.codecs().storing(*source).panels();
    return module.load(state.block(), stored);
  }
  const std::int64_t outputs = weights.shape[0];
  const std::int64_t taps = Sdk::extent_product(weights.shape) / outputs;
  // The last panel is filled up with copies of the last row, whose sums the kernel drops.
  return picked(state.block(), reshape(state.block(), state.summand(1), {outputs, taps}),
                {(outputs + kPanelRows - 1) / kPanelRows, taps, kPanelRows},
                [&](Block&, const Indices& place) {
                  return Indices{min(place[0] * kPanelRows + place[2], outputs - 1), place[1]};
                });
}

/// What the bias and the batch norm together do to each output.
struct Affine {
  TensorValue scale;
  TensorValue shift;
};

Affine affine_part(OperationState& state, const ConvolutionChain& chain, std::int64_t outputs) {
  Block& block = state.block();
  const TensorType type{{outputs}};
  const TensorValue bias =
      chain.first->operands().size() == 3 ? state.summand(2) : fill(block, type, block.real(0));
  if (chain.norm == nullptr) return {fill(block, type, block.real(1)), bias};

  OperationState norm(state.function(), *chain.norm);
  const auto vector = [&](std::size_t operand) {
    return LoopOperand{norm.require_extents(norm.operand(operand), type.extents, kExtentsDiffer),
                       {0}};
  };
  const TensorValue scale = loop_nest(
      block, {vector(1), vector(4)}, type, [&](Block& body, const std::vector<Ssa>& elements) {
        const Expr variance = Expr(body, elements[1]) + static_cast<double>(chain.norm->epsilon);
        return (Expr(body, elements[0]) / variance.apply("math.sqrt")).ssa();
      });
  return {scale, loop_nest(block, {{bias, {0}}, vector(3), {scale, {0}}, vector(2)}, type,
                           [](Block& body, const std::vector<Ssa>& elements) {
                             const auto at = [&](std::size_t i) { return Expr(body, elements[i]); };
                             return ((at(0) - at(1)) * at(2) + at(3)).ssa();
                           })};
}

/// If so, the kernel is faster by half on a dense copy of the pixels that it uses.
bool skips_pixels(const Conv2D& operation) {
  return operation.window == Sdk::Shape{1, 1} && operation.stride != Sdk::Shape{1, 1} &&
         operation.pads == Sdk::Shape(4, 0);
}

}  // namespace

std::optional<ConvolutionChain> extended(ConvolutionChain chain, const Operation& user,
                                         std::size_t side) {
  if (chain.floor) return std::nullopt;
  if (user.kind() == "Maximum" && side == 0) {
    const Const* bound = as_constant(user.operands()[1]);
    if (bound == nullptr || !bound->weight.shape.empty()) return std::nullopt;
    chain.floor = bound->weight.value;
    return chain.floor && !std::isnan(*chain.floor) ? std::optional(chain) : std::nullopt;
  }
  if (chain.residual) return std::nullopt;
  if (user.kind() == "Add" && user.operands()[0].shape == user.operands()[1].shape) {
    chain.residual = {&user, side};
    return chain;
  }
  if (chain.norm != nullptr || side != 0) return std::nullopt;
  chain.norm = dynamic_cast<const BatchNormInference*>(&user);
  return chain.norm != nullptr && chain.norm->axis == 1 ? std::optional(chain) : std::nullopt;
}

bool runs_on_kernel(const Conv2D& operation) {
  return operation.groups == 1 && is_floating_point(result_dtype(operation)) &&
         std::ranges::none_of(operation.operands(), Sdk::has_zero_extent, &Sdk::Tensor::shape);
}

TensorValue convolve_on_kernel(FunctionState& function, const ConvolutionChain& chain) {
  const Conv2D& operation = *chain.first;
  OperationState state(function, operation);
  const std::int64_t outputs = operation.operands()[1].shape[0];
  TensorValue x = convolved_image(state, operation);
  const Extents places = window_places(state, operation, x);
  const Extents result = Sdk::joined({x.type.extents[0], outputs}, places);
  state.require_size(result);

  Sdk::Shape stride = operation.stride;
  if (skips_pixels(operation)) {
    x = picked(state.block(), x, Sdk::spliced(x.type.extents, 2, 3, places),
               [&](Block&, const Indices& at) {
                 return Indices{at[0], at[1], at[2] * stride[0], at[3] * stride[1]};
               });
    stride = {1, 1};
  }

  const auto [scale, shift] = affine_part(state, chain, outputs);
  // With no residual, any tensor stands in.
  const TensorValue residual = chain.residual ? chain.residual->addend(function, result) : shift;
  Extents scalars =
      Sdk::joined({outputs, x.type.extents[1]}, window_axes(operation, stride, x, places));

  scalars.emplace_back(chain.residual ? 1 : 0);
  scalars.emplace_back(f32_bits(chain.floor.value_or(-std::numeric_limits<double>::infinity())));
  return function.call({.name = "mln_conv2d_f32",
                        .inputs = {x, packed_weights(state, operation), scale, shift, residual},
                        .output = TensorType{result},
                        .rows = product(state.block(), Sdk::at_axes(result, {0, 2, 3})),
                        .scalars = scalars,
                        .tiling = M::Kernels::convolution_tiling(outputs)})[0];
}

}  // namespace Mln::Compiler
