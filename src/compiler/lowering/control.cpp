// The operations with a body.

#include "compiler/lowering/barriers.hpp"
#include "compiler/lowering/elementwise.hpp"
#include "compiler/lowering/host_primitive.hpp"
#include "compiler/lowering/operation_state.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"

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
    return element_at(*block_, function_->tensor(x, dtype), {});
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
    const Expr bits = bits_of({*block_, scalar(operands[0], from)}, from);
    return from_bits(bits, function_->compute_dtype(operation)).ssa();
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

/// IREE loses the offset of a dynamic tensor that enters a loop from an allocation shared with
/// others, when their sizes could overflow. After a barrier it has no offset.
TensorValue fit_to_carry(Block& block, const TensorValue& x) {
  return x.type.dynamic_extents().empty() ? x : barrier(block, x);
}

}  // namespace

void lower(FunctionState& function, const Loop& operation) {
  const Body& body = operation.body;
  const TensorValue initial =
      fit_to_carry(function.block(),
                   function.tensor(operation.operands()[0], function.compute_dtype(operation)));
  const TensorType& type = initial.type;

  FunctionState inner = function.nested();
  Block& block = inner.block();
  block.locate(operation.path());
  const Ssa index = block.argument("index");
  const Ssa carried = block.argument(initial.ssa.type);
  inner.define_integer(*body.parameters[0].def, block.cast("arith.index_cast", index, "i32"));
  inner.define(*body.parameters[1].def, with_known_extents(block, carried, type));
  const Barriers barriers(body.operations, function.module().policies());
  for (const Sdk::Operation* step : host_primitives_first(body.operations)) {
    if (step->kind() == "CachedAttention") refuse(*step, "a cache cannot be updated in a Loop");
    lower_operation(inner, *step);
    barriers.apply(inner, *step);
  }
  TensorValue next = OperationState(inner, operation)
                         .require_extents(inner.tensor(body.result, type.dtype), type.extents,
                                          "the body changes the value's shape");
  if (body.operations.empty()) next = fit_to_carry(block, next);
  block.statement("scf.yield {} : {}", next.ssa, type);

  Block& outer = function.block();
  const std::vector<Ssa> range{outer.integer(0), outer.integer(operation.count), outer.integer(1)};
  const Ssa last = outer.emit(
      type.string(), "scf.for {} = {} to {} step {} iter_args({} = {}) -> ({}) {{\n{}  }}", index,
      range[0], range[1], range[2], carried, initial.ssa, type, block.text());
  function.define(operation, with_known_extents(outer, last, type));
}

void lower(FunctionState& function, const Map& operation) {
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
  function.define(operation,
                  broadcasting_loop_nest(function, operation, operands, operation.dtype, compute));
}

}  // namespace Mln::Compiler
