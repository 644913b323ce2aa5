#include "compiler/lowering/weights.hpp"

#include <algorithm>

#include "compiler/mlir/arithmetic.hpp"
#include "mlrt/kernels/packing.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::joined;
using Sdk::Functional::Const;
using Sdk::Functional::Contraction;

StoredWeight dense_weight(const Const& source) {
  const Sdk::Weight& weight = source.weight;
  std::vector keys{weight.name.empty() ? source.path() : weight.name};
  keys.insert(keys.end(), weight.alternatives.begin(), weight.alternatives.end());
  return {keys, weight.shape, source.path()};
}

/// How `x` would be stored for a primitive, if it is a matrix from the checkpoint.
std::optional<StoredWeight> packed_matrix(const Policies& policies, const Sdk::Tensor& x,
                                          bool transposed) {
  const Const* source = as_constant(x);
  if (source == nullptr || source->weight.value || dtype_of(x) != DType::Float32 ||
      x.shape.size() != 2 || std::ranges::count(x.shape, 0) != 0) {
    return std::nullopt;
  }
  StoredWeight weight = dense_weight(*source);
  weight.codec = source->quantize ? &policies.codec(source->path()) : find_codec("f32");
  weight.transposed = transposed;
  return weight;
}

/// The rows of a table from the checkpoint, by a kernel.
TensorValue look_up(FunctionState& function, const TensorValue& indices,
                    const StoredWeight& table) {
  Block& block = function.block();
  // The kernel clamps too, but only what fits its i32.
  const TensorValue narrow =
      indices.type.dtype == DType::Int32
          ? indices
          : loop_nest(block, {{indices, loop_range(indices.type.extents.size())}},
                      {indices.type.extents, DType::Int32},
                      [&](Block& body, const std::vector<Ssa>& elements) {
                        const Ssa index = clamped_index(body, elements[0], indices.type.dtype,
                                                        body.integer(table.outputs() - 1));
                        return body.cast("arith.index_cast", index, "i32");
                      });
  return function.call(
      {.name = message("mln_embedding_{}", table.codec->name),
       .inputs = {narrow, function.module().load(function.block(), table)},
       .output = TensorType{Sdk::joined<Extent>(indices.type.extents, {table.inputs()})},
       .rows = product(block, indices.type.extents),
       .scalars = {table.outputs(), table.inputs()},
       .tiling = M::Kernels::row_tiling(table.inputs())})[0];
}

/// `x` times a matrix from the checkpoint, by a kernel.
TensorValue multiply_by_weight(FunctionState& function, const Contraction& operation,
                               const StoredWeight& weight) {
  TensorValue x = function.tensor(operation.operands()[0]);
  function.check_equal(operation, x.type.extents.back(), weight.inputs(),
                       "the paired extents differ");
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
                        .inputs = {x, function.module().load(function.block(), weight)},
                        .output = TensorType{joined<Extent>(leading, {weight.outputs()})},
                        .rows = rows,
                        .scalars = {weight.outputs(), weight.inputs()},
                        .tiling = M::Kernels::matmul_tiling(weight.outputs(), weight.inputs())})[0];
}

}  // namespace

Mlir::TensorValue weight_tensor(FunctionState& function, const Const& source, DType dtype) {
  Block& block = function.block();
  const Sdk::Weight& weight = source.weight;
  if (weight.value || std::ranges::count(weight.shape, 0) != 0) {
    return Mlir::fill(block, {{weight.shape.begin(), weight.shape.end()}, dtype},
                      Mlir::number(block, weight.value.value_or(0), dtype));
  }
  return Mlir::convert(block, function.module().load(block, dense_weight(source)), dtype);
}

bool lower_on_kernel(FunctionState& function, const Contraction& operation) {
  const std::vector<std::int64_t> last_axis{std::ssize(operation.operands()[0].shape) - 1};
  if (function.compute_dtype(operation) != DType::Float32 || !operation.a_axes.batch.empty() ||
      operation.a_axes.contract != last_axis) {
    return false;
  }
  const auto weight = packed_matrix(function.module().policies(), operation.operands()[1],
                                    operation.b_axes.contract[0] == 0);
  if (weight) function.define(operation, multiply_by_weight(function, operation, *weight));
  return weight.has_value();
}

bool lower_on_kernel(FunctionState& function, const Sdk::Functional::Gather& operation) {
  const auto table = packed_matrix(function.module().policies(), operation.operands()[0], false);
  if (!table || operation.axis != 0) return false;
  function.define(operation, look_up(function, function.tensor(operation.operands()[1]), *table));
  return true;
}

}  // namespace Mln::Compiler
