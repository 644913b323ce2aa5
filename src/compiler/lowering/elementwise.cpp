#include "compiler/lowering/elementwise.hpp"

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// Whether the VM can compute `operation` on plain integers.
bool stays_in_vm(const FunctionState& function, const Elementwise& operation) {
  return Sdk::is_int32_scalar(operation.results()[0]) && operation.kind() != "PopulationCount" &&
         std::ranges::all_of(operation.operands(),
                             [&](const Sdk::Tensor& x) { return function.is_integer(x); });
}

/// Each element of `x` as `parts` narrower ones, along a new last axis.
TensorValue split_bits(Block& block, const TensorValue& x, DType to, std::int64_t parts) {
  const std::size_t rank = x.type.extents.size();
  return loop_nest(block, {{x, loop_range(rank)}},
                   {Sdk::joined<Extent>(x.type.extents, {parts}), to},
                   [&](Block& body, const std::vector<Ssa>& elements) {
                     const Expr part(body, loop_indices(body, rank + 1).back());
                     return narrower_part({body, elements[0]}, x.type.dtype, to, part).ssa();
                   });
}

/// The last axis of `x` as one wider element.
TensorValue join_bits(Block& block, const TensorValue& x, DType to) {
  TensorType result{x.type.extents, to};
  result.extents.pop_back();
  return loop_nest(block, {}, result, [&](Block& body, const std::vector<Ssa>&) {
    const std::vector<Ssa> place = loop_indices(body, result.extents.size());
    return joined_parts(body, x.type.dtype, to,
                        [&](std::int64_t part) {
                          return element_at(body, x, Sdk::joined(place, {body.integer(part)}));
                        })
        .ssa();
  });
}

}  // namespace

DType operand_dtype(const Elementwise& operation, std::size_t index) {
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  if (operation.kind() == "Select") {
    return index == 0 ? DType::Bool : result_dtype(operation);
  }
  const auto typed =
      std::ranges::find_if(operands, [](const Sdk::Tensor& x) { return x.dtype.has_value(); });
  return typed == operands.end() ? DType::Float32 : *typed->dtype;
}

Ssa compute_element(Block& block, const Elementwise& operation, const std::vector<Ssa>& elements) {
  const std::string_view kind = operation.kind();
  const DType dtype = operand_dtype(operation, 0);
  if (kind == "Convert") {
    return convert(block, elements[0], dtype, result_dtype(operation));
  }
  if (kind == "Select") {
    return block.select((Expr(block, elements[0]) > 0).ssa(), elements[1], elements[2]);
  }
  if (kind == "Clamp") {
    const Ssa raised = binary(block, "Maximum", elements[1], elements[0], dtype);
    return binary(block, "Minimum", raised, elements[2], dtype);
  }
  if (const auto* format = dynamic_cast<const ReducePrecision*>(&operation)) {
    return reduce_precision({block, elements[0]}, dtype, format->exponent_bits,
                            format->mantissa_bits)
        .ssa();
  }
  if (dynamic_cast<const Unary*>(&operation) != nullptr) {
    return unary(block, kind, elements[0], dtype);
  }
  return binary(block, kind, elements[0], elements[1], dtype);
}

TensorValue broadcasting_loop_nest(OperationState& state, std::vector<LoopOperand> operands,
                                   DType dtype, const LoopBody& body) {
  const Sdk::Shape& shape = state.operation().results()[0].shape;
  Extents extents(shape.begin(), shape.end());
  for (const LoopOperand& operand : operands) {
    for (std::size_t axis = 0; axis < operand.loops.size(); ++axis) {
      const Extent& own = operand.value.type.extents[axis];
      Extent& extent = extents[operand.loops[axis]];
      if (extent == Sdk::Tensor::Dynamic && own.size != 1) extent = own.index(state.block());
    }
  }

  for (LoopOperand& operand : operands) {
    operand = state.repeating(operand.value, operand.loops, extents, kExtentsDiffer);
  }
  const auto is_whole = [&](const LoopOperand& x) { return x.loops.size() == extents.size(); };
  if (std::ranges::none_of(operands, is_whole)) state.require_size(extents);
  return loop_nest(state.block(), operands, {extents, dtype}, body);
}

void lower(OperationState& state, const Elementwise& operation) {
  FunctionState& function = state.function();
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const auto compute = [&](Block& block, const std::vector<Ssa>& elements) {
    return compute_element(block, operation, elements);
  };
  if (stays_in_vm(function, operation)) {
    std::vector<Ssa> integers;
    integers.reserve(operands.size());
    for (const Sdk::Tensor& x : operands) integers.push_back(function.integer(x));
    function.define_integer(operation, compute(function.block(), integers));
    return;
  }
  const std::size_t rank = operation.results()[0].shape.size();
  std::vector<LoopOperand> aligned;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::size_t own = operands[i].shape.size();
    aligned.push_back(
        {function.tensor(operands[i], operand_dtype(operation, i)), loop_range(own, rank - own)});
  }
  function.define(operation,
                  broadcasting_loop_nest(state, aligned, result_dtype(operation), compute));
}

void lower(OperationState& state, const Convert& operation) {
  FunctionState& function = state.function();
  const Sdk::Tensor& x = operation.operands()[0];
  if (operation.dtype == DType::Int32 && function.is_integer(x)) {
    function.define_integer(operation, function.integer(x));
  } else {
    function.define(operation, function.tensor(x, operation.dtype));
  }
}

void lower(OperationState& state, const BitcastConvert& operation) {
  FunctionState& function = state.function();
  Block& block = function.block();
  const TensorValue x = function.tensor(operation.operands()[0]);
  const DType to = operation.dtype;
  const std::size_t rank = x.type.extents.size();
  if (operation.shape.size() > rank) {
    function.define(operation, split_bits(block, x, to, operation.shape.back()));
  } else if (operation.shape.size() < rank) {
    function.define(operation, join_bits(block, x, to));
  } else {
    function.define(operation,
                    loop_nest(block, {{x, loop_range(rank)}}, {x.type.extents, to},
                              [&](Block& body, const std::vector<Ssa>& elements) {
                                return reinterpreted({body, elements[0]}, x.type.dtype, to).ssa();
                              }));
  }
}

void lower(OperationState& state, const OptimizationBarrier& operation) {
  state.function().define(operation, barrier(state.block(), state.operand(0)));
}

}  // namespace Mln::Compiler
