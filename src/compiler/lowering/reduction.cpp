// Operations that fold axes: reductions, and sums of products.

#include <limits>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "mlrt/kernels/packing.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::at_axes;
using Sdk::joined;
using Sdk::Functional::Contraction;

/// Has the loops from `first` on walk `axes` of `operand`.
void assign_loops(LoopOperand& operand, const std::vector<std::int64_t>& axes, std::size_t first) {
  operand.loops.resize(operand.value.type.extents.size());
  for (const std::int64_t axis : axes) operand.loops[axis] = static_cast<std::int64_t>(first++);
}

constexpr std::string_view kPairsDiffer = "the paired extents differ";

/// `x` times a matrix from the checkpoint, by a kernel.
TensorValue multiply_by_weight(FunctionState& function, const Contraction& operation,
                               const StoredWeight& weight) {
  TensorValue x = function.tensor(operation.operands()[0]);
  function.check_equal(operation, x.type.extents.back(), weight.inputs(), kPairsDiffer);
  const std::vector<Extent> leading(x.type.extents.begin(), x.type.extents.end() - 1);
  const Extent rows = product(function.block(), leading);
  if (weight.codec->is_quantized) {
    // Products that share `x` share this call too, since a block writes each operation once.
    const std::int64_t row_bytes = M::Kernels::q8_activation_row_bytes(weight.inputs());
    x = function.call({.name = "mln_quantize_q8",
                       .inputs = {x},
                       .output = TensorType{{rows, row_bytes}, DType::UInt8},
                       .rows = rows,
                       .scalars = {weight.inputs()},
                       .tiling = M::Kernels::row_tiling(weight.inputs())})[0];
  }
  return function.call({.name = message("mln_matmul_{}", weight.codec->name),
                        .inputs = {x, function.load(weight)},
                        .output = TensorType{joined<Extent>(leading, {weight.outputs()})},
                        .rows = rows,
                        .scalars = {weight.outputs(), weight.inputs()},
                        .tiling = M::Kernels::matmul_tiling(weight.outputs(), weight.inputs())})[0];
}

TensorValue multiply_in_loops(FunctionState& function, const Contraction& operation, DType dtype) {
  LoopOperand a{function.tensor(operation.operands()[0], dtype), {}};
  LoopOperand b{function.tensor(operation.operands()[1], dtype), {}};
  const std::vector<Extent>& a_extents = a.value.type.extents;
  const auto a_pairs = joined(operation.a_axes.batch, operation.a_axes.contract);
  const auto b_pairs = joined(operation.b_axes.batch, operation.b_axes.contract);
  std::vector<Extent> b_extents = b.value.type.extents;
  for (std::size_t i = 0; i < a_pairs.size(); ++i) {
    function.check_equal(operation, a_extents[a_pairs[i]], b_extents[b_pairs[i]], kPairsDiffer);
    b_extents[b_pairs[i]] = a_extents[a_pairs[i]];
  }
  b.value = reshape(function.block(), b.value, b_extents);

  const auto a_kept = joined(operation.a_axes.batch, operation.a_axes.free(a_extents.size()));
  const auto b_free = operation.b_axes.free(b_extents.size());
  const TensorType result{joined(at_axes(a_extents, a_kept), at_axes(b_extents, b_free)), dtype};
  assign_loops(a, a_kept, 0);
  assign_loops(a, operation.a_axes.contract, result.extents.size());
  assign_loops(b, operation.b_axes.batch, 0);
  assign_loops(b, joined(b_free, operation.b_axes.contract), a_kept.size());
  Block& block = function.block();
  return folding_loop_nest(
      block, {a, b}, fill(block, result, number(block, 0, dtype)), operation.a_axes.contract.size(),
      [&](Block& body, const std::vector<Ssa>& elements) {
        const Ssa term = binary(body, "Multiply", elements[0], elements[1], dtype);
        return binary(body, "Add", elements[2], term, dtype);
      });
}

}  // namespace

void lower(FunctionState& function, const Sdk::Functional::AxisReduction& operation) {
  const DType dtype = compute_dtype(operation);
  LoopOperand x{function.tensor(operation.operands()[0]), {}};
  const auto kept = Sdk::other_axes(x.value.type.extents.size(), operation.axes);
  assign_loops(x, joined(kept, operation.axes), 0);

  Block& block = function.block();
  const bool is_sum = operation.kind() == "ReduceSum";
  const Ssa neutral = number(block, is_sum ? 0 : -std::numeric_limits<double>::infinity(), dtype);
  const TensorValue initial = fill(block, {at_axes(x.value.type.extents, kept), dtype}, neutral);
  function.define(operation, folding_loop_nest(block, {x}, initial, operation.axes.size(),
                                               [&](Block& body, const std::vector<Ssa>& elements) {
                                                 return binary(body, is_sum ? "Add" : "Maximum",
                                                               elements[1], elements[0], dtype);
                                               }));
}

void lower(FunctionState& function, const Contraction& operation) {
  const DType dtype = compute_dtype(operation);
  const std::vector<std::int64_t> last_axis{std::ssize(operation.operands()[0].shape) - 1};
  std::optional<StoredWeight> weight;
  if (dtype == DType::Float32 && operation.a_axes.batch.empty() &&
      operation.a_axes.contract == last_axis) {
    weight = function.packed_matrix(operation.operands()[1], operation.b_axes.contract[0] == 0);
  }
  function.define(operation, weight ? multiply_by_weight(function, operation, *weight)
                                    : multiply_in_loops(function, operation, dtype));
}

}  // namespace Mln::Compiler
