#include "compiler/lowering/weights.hpp"

#include <algorithm>

#include "compiler/lowering/element_reader.hpp"
#include "compiler/lowering/operation_state.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::joined;
using Sdk::Functional::Const;
using Sdk::Functional::Contraction;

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
      {.name = message("mln_embedding_{}", table.panels->name),
       .inputs = {narrow, function.module().load(function.block(), table)},
       .output = TensorType{Sdk::joined<Extent>(indices.type.extents, {table.inputs()})},
       .rows = product(block, indices.type.extents),
       .scalars = {table.outputs(), table.inputs()},
       .tiling = M::Kernels::row_tiling(table.inputs())})[0];
}

/// Whether a policy puts an optimization barrier around this weight alone.
bool has_barrier(const ModuleState& module, const Const& source) {
  return source.quantize && module.policies().at(source.path()).barrier == source.path();
}

/// Whether `x` is a decoded weight, at most reshaped or sliced, and may fuse with its user.
bool can_decode_in_loop(const ModuleState& module, const Sdk::Tensor& x) {
  constexpr std::string_view kViews[] = {"Transpose", "Reshape", "Flatten", "Unflatten", "Slice"};
  if (std::ranges::count(kViews, x.def->kind()) != 0) {
    return Sdk::is_static(x.shape) && can_decode_in_loop(module, x.def->operands()[0]);
  }
  const Const* source = as_constant(x);
  return source != nullptr && is_decoded(module, *source) && !has_barrier(module, *source);
}

/// A product that decodes each element of its operand `side` where it multiplies by it.
TensorValue multiply_decoding(FunctionState& function, const Contraction& operation,
                              std::size_t side) {
  Block& block = function.block();
  const Sdk::Functional::Loops nest = operation.loops();
  const Sdk::Tensor& weight = operation.operands()[side];
  const std::vector<std::int64_t>& weight_loops = nest.of_operands[side];
  const DType dtype = accumulation_dtype(result_dtype(operation));
  LoopOperand x{function.tensor(operation.operands()[1 - side], dtype), nest.of_operands[1 - side]};

  const std::size_t summed = operation.a_axes.contract.size();
  Extents extents(nest.result_rank + summed, 1);
  for (std::size_t axis = 0; axis < x.loops.size(); ++axis)
    extents[x.loops[axis]] = x.value.type.extents[axis];
  for (std::size_t axis = 0; axis < weight_loops.size(); ++axis) {
    Extent& extent = extents[weight_loops[axis]];
    if (extent.is_dynamic())
      OperationState(function, operation).require_equal(extent, weight.shape[axis], kPairsDiffer);
    extent = weight.shape[axis];
  }
  x.value = reshape(block, x.value, Sdk::at_axes(extents, x.loops));
  extents.resize(nest.result_rank, 1);
  return folding_loop_nest(
      block, {x}, fill(block, {extents, dtype}, number(block, 0, dtype)), summed,
      [&](Block& body, const std::vector<Ssa>& elements) {
        ElementReader reader(function, body);
        const Ssa factor = reader.read(weight, reader.loop_places(weight_loops), dtype);
        return binary(body, "Add", elements[1],
                      binary(body, "Multiply", elements[0], factor, dtype), dtype);
      });
}

/// A look-up that decodes only the entries that it picks.
TensorValue look_up_decoding(FunctionState& function, const Sdk::Functional::Gather& operation) {
  const Sdk::Tensor& table = operation.operands()[0];
  const TensorValue indices = function.tensor(operation.operands()[1]);
  const std::int64_t axis = operation.axis;
  const Extents& picked = indices.type.extents;
  const Extents of_table(table.shape.begin(), table.shape.end());
  const TensorType result{Sdk::spliced(of_table, axis, axis, picked), dtype_of(table)};
  return loop_nest(
      function.block(), {{indices, loop_range(picked.size(), axis)}}, result,
      [&](Block& body, const std::vector<Ssa>& elements) {
        ElementReader reader(function, body);
        Indices place = reader.loop_places(joined(
            loop_range(axis), loop_range(table.shape.size() - axis - 1, axis + picked.size())));
        const Ssa last = body.integer(table.shape[axis] - 1);
        place.insert(place.begin() + axis,
                     Index(body, clamped_index(body, elements[0], indices.type.dtype, last)));
        return reader.read(table, place, result.dtype);
      });
}

TensorValue whole_weight(FunctionState& function, const Const& source, DType dtype) {
  Block& block = function.block();
  ModuleState& module = function.module();
  const Sdk::Shape& shape = source.weight.shape;
  const TensorType type{{shape.begin(), shape.end()}, dtype};
  if (source.weight.value || Sdk::has_zero_extent(shape)) {
    return fill(block, type, number(block, source.weight.value.value_or(0), dtype));
  }
  if (!module.is_component(source) && !is_decoded(module, source)) {
    return convert(block, module.load(block, dense_weight(source)), dtype);
  }
  return loop_nest(block, {}, type, [&](Block& body, const std::vector<Ssa>&) {
    ElementReader reader(function, body);
    return reader.read_constant(source, reader.loop_places(loop_range(shape.size())), dtype);
  });
}

}  // namespace

std::optional<StoredWeight> packed_matrix(const ModuleState& module, const Sdk::Tensor& x,
                                          bool transposed) {
  const Const* source = as_constant(x);
  if (source == nullptr || source->weight.value || module.is_component(*source) ||
      dtype_of(x) != DType::Float32 || x.shape.size() != 2 || Sdk::has_zero_extent(x.shape)) {
    return std::nullopt;
  }
  StoredWeight weight = dense_weight(*source);
  weight.panels = module.codecs().storing(*source).panels();
  weight.transposed = transposed;
  return weight.panels != nullptr ? std::optional(weight) : std::nullopt;
}

Mlir::TensorValue weight_tensor(FunctionState& function, const Const& source, DType dtype) {
  const TensorValue value = whole_weight(function, source, dtype);
  return has_barrier(function.module(), source) ? barrier(function.block(), value) : value;
}

bool lower_decoding(FunctionState& function, const Contraction& operation) {
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const std::size_t side = can_decode_in_loop(function.module(), operands[1]) ? 1 : 0;
  if (!can_decode_in_loop(function.module(), operands[side])) return false;
  OperationState(function, operation).define(multiply_decoding(function, operation, side));
  return true;
}

bool lower_look_up(FunctionState& function, const Sdk::Functional::Gather& operation) {
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const auto table = packed_matrix(function.module(), operands[0], false);
  if (table && operation.axis == 0) {
    function.define(operation, look_up(function, function.tensor(operands[1]), *table));
    return true;
  }
  if (!can_decode_in_loop(function.module(), operands[0])) return false;
  function.define(operation, look_up_decoding(function, operation));
  return true;
}

}  // namespace Mln::Compiler
