#include "compiler/lowering/imported.hpp"

#include "compiler/lowering/operations.hpp"

namespace Mln::Compiler {

using namespace Mlir;

std::vector<Sdk::Tensor> SharedExtent::infer() const {
  return {Sdk::Tensor(operands()[0].shape, dtype_of(operands()[0]))};
}

void lower(OperationState& state, const ImportedCall& operation) {
  Block& block = state.block();
  std::vector<Ssa> arguments;
  for (const Sdk::Tensor& x : operation.operands()) {
    arguments.push_back(state.function().tensor(x).ssa);
  }
  std::vector<std::string> result_types;
  for (const Sdk::Tensor& result : operation.results()) {
    result_types.push_back(tensor_type(result.shape, dtype_of(result)));
  }
  const std::vector<Ssa> values = block.emit_many(
      result_types, message("func.call @{}({}) : ({}) -> ({})", operation.symbol, names(arguments),
                            types(arguments), list(result_types, std::identity())));

  for (std::size_t i = 0; i < values.size(); ++i) {
    const Sdk::Tensor& result = operation.results()[i];
    Extents extents(result.shape.begin(), result.shape.end());
    for (std::int64_t axis = 0; axis < std::ssize(extents); ++axis) {
      if (!extents[axis].is_dynamic()) continue;
      extents[axis] = block.emit("index", "tensor.dim {}, {} : {}", values[i], block.integer(axis),
                                 values[i].type);
    }
    state.require_size(extents);
    state.function().define(operation, {values[i], {extents, dtype_of(result)}}, i);
  }
}

void lower(OperationState& state, const SharedExtent& operation) {
  const TensorValue x = state.operand(0);
  Extents extents = x.type.extents;
  extents.at(operation.axis) = state.extents(1).at(operation.other_axis);
  state.define(state.require_extents(x, extents, operation.reason));
}

}  // namespace Mln::Compiler
