// The operations with a body.

#include "compiler/lowering/barriers.hpp"
#include "compiler/lowering/elementwise.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/trace.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/carrying_loop.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// Writes the body of a Map, one scalar for each of its tensors.
class ScalarBody {
 public:
  ScalarBody(FunctionState& function, Block& block) : function_(&function), block_(&block) {}

  void define(const Sdk::Operation& operation, Ssa value) {
    scalars_[&operation] = std::move(value);
  }

  Ssa scalar(const Sdk::Tensor& x, DType dtype) {
    const auto found = scalars_.find(x.def.get());
    if (found != scalars_.end()) return convert(*block_, found->second, dtype_of(x), dtype);
    return element_at(*block_, function_->tensor(x, dtype), std::vector<Ssa>());
  }

  Ssa compute(const Sdk::Operation& operation) {
    const std::vector<Sdk::Tensor>& operands = operation.operands();
    if (const auto* elementwise = dynamic_cast<const Elementwise*>(&operation)) {
      std::vector<Ssa> elements;
      elements.reserve(operands.size());
      for (std::size_t i = 0; i < operands.size(); ++i) {
        elements.push_back(scalar(operands[i], operand_dtype(*elementwise, i)));
      }
      return compute_element(*block_, *elementwise, elements);
    }
    if (operation.kind() == "Gather") return look_up(operation);
    const DType from = dtype_of(operands[0]);
    return reinterpreted({*block_, scalar(operands[0], from)}, from, result_dtype(operation)).ssa();
  }

 private:
  Ssa look_up(const Sdk::Operation& gather) {
    const TensorValue table = function_->tensor(gather.operands()[0]);
    const Extent& entries = table.type.extents[0];
    OperationState state(*function_, gather);
    state.require_order({1, state.index(entries)}, "the table is empty");
    const Sdk::Tensor& index = gather.operands()[1];
    const Ssa last = (Expr(*block_, entries.index(*block_)) - 1).ssa();
    const Ssa place = clamped_index(*block_, scalar(index, dtype_of(index)), dtype_of(index), last);
    return element_at(*block_, table, {place});
  }

  FunctionState* function_;
  Block* block_;
  std::map<const Sdk::Operation*, Ssa> scalars_;
};

}  // namespace

void lower(OperationState& state, const Loop& operation) {
  const Body& body = operation.body;
  const TensorValue initial = state.operand(0);
  FunctionState inner = state.function().nested();
  Block& block = inner.block();
  const auto step = [&](const Ssa& index, const TensorValue& carried) {
    inner.define_integer(*body.parameters[0].def, block.cast("arith.index_cast", index, "i32"));
    inner.define(*body.parameters[1].def, carried);
    const Barriers barriers(body.operations, inner.module().policies());
    for (const Sdk::Operation* each : host_primitives_first(body.operations)) {
      if (each->kind() == "CachedAttention") refuse(*each, "a cache cannot be updated in a Loop");
      lower_operation(inner, *each);
      barriers.apply(inner, *each);
    }
    const TensorValue next =
        OperationState(inner, operation)
            .require_extents(inner.tensor(body.result, carried.type.dtype), carried.type.extents,
                             "the body changes the value's shape");
    // Whatever the body's last operation, it may come down to a view of a tensor from outside.
    return fit_to_carry(block, next);
  };
  state.function().define(operation,
                          carrying_loop(state.block(), block, operation.count, initial, step));
}

void lower(OperationState& state, const Map& operation) {
  FunctionState& function = state.function();
  const Body& body = operation.body;
  std::vector<LoopOperand> operands;
  operands.reserve(operation.mapped.size());
  for (const Map::Operand& operand : operation.mapped) {
    operands.push_back({function.tensor(operand.value, operand.dtype), operand.dimensions});
  }
  const auto compute = [&](Block& block, const std::vector<Ssa>& elements) {
    ScalarBody scalars(function, block);
    for (std::size_t i = 0; i < body.parameters.size(); ++i) {
      scalars.define(*body.parameters[i].def, elements[i]);
    }
    for (const Sdk::Operation* step : body.operations)
      scalars.define(*step, scalars.compute(*step));
    return scalars.scalar(body.result, operation.dtype);
  };
  function.define(operation, broadcasting_loop_nest(state, operands, operation.dtype, compute));
}

}  // namespace Mln::Compiler
