// Reductions along axes.

#include <limits>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::at_axes;
using Sdk::joined;
using Sdk::Functional::Reduction;

/// The binary operation of a reduction, and the number that it leaves unchanged.
struct Step {
  std::string_view kind;
  double neutral;
};

Step step_of(Reduction reduction, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool is_bool = dtype == DType::Bool;
  switch (reduction) {
    case Reduction::Add:
      return {is_bool ? "BitwiseOr" : "Add", 0};
    case Reduction::Multiply:
      return {"Multiply", 1};
    case Reduction::Maximum:
      return {"Maximum", is_bool ? 0 : -kInfinity};
    case Reduction::Minimum:
      return {"Minimum", kInfinity};
    case Reduction::And:
      return {"BitwiseAnd", is_unsigned(dtype) ? kInfinity : -1};
    case Reduction::Or:
      return {"BitwiseOr", 0};
    case Reduction::Xor:
      break;
  }
  return {"BitwiseXor", 0};
}

/// Turns the bits of an f32 into an integer of the same order, and back.
Expr reordered(const Expr& bits) {
  return bits ^ (bits.apply("arith.shrsi", 31) & INT32_MAX);
}

/// The maximum or minimum of f32s, by way of integers. IREE fills the unused vector lanes of the
/// float reductions with finite numbers, so the maximum of a negative row would be -0.
TensorValue fold_extreme(Block& block, const LoopOperand& x, const TensorType& type,
                         std::size_t folded_loops, const Step& step) {
  const auto key = [&](Block& inner, const Ssa& element) {
    const Expr value(inner, element);
    return except(reordered(value.cast("arith.bitcast", "i32")), value.is_nan(),
                  step.neutral < 0 ? INT32_MAX : INT32_MIN)
        .ssa();
  };
  const TensorValue neutral = fill(block, {type.extents, DType::Int32},
                                   key(block, number(block, step.neutral, DType::Float32)));
  const TensorValue keys = folding_loop_nest(
      block, {x}, neutral, folded_loops, [&](Block& body, const std::vector<Ssa>& elements) {
        return binary(body, step.kind, key(body, elements[0]), elements[1], DType::Int32);
      });
  return loop_nest(block, {{keys, loop_range(type.extents.size())}}, type,
                   [](Block& body, const std::vector<Ssa>& elements) {
                     return reordered({body, elements[0]}).cast("arith.bitcast", "f32").ssa();
                   });
}

TensorValue fold(Block& block, const TensorValue& x, const std::vector<std::int64_t>& axes,
                 const Step& step, DType dtype) {
  const auto kept = Sdk::other_axes(x.type.extents.size(), axes);
  LoopOperand operand{x, {}};
  assign_loops(operand, joined(kept, axes), 0);
  const TensorType type{at_axes(x.type.extents, kept), dtype};
  if (dtype == DType::Float32 && (step.kind == "Maximum" || step.kind == "Minimum")) {
    return fold_extreme(block, operand, type, axes.size(), step);
  }
  const TensorValue neutral = fill(block, type, number(block, step.neutral, dtype));
  return folding_loop_nest(block, {operand}, neutral, axes.size(),
                           [&](Block& body, const std::vector<Ssa>& elements) {
                             return binary(body, step.kind, elements[0], elements[1], dtype);
                           });
}

}  // namespace

void lower(OperationState& state, const Sdk::Functional::AxisReduction& operation) {
  FunctionState& function = state.function();
  Block& block = function.block();
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const DType given = result_dtype(operation);
  const DType dtype = accumulation_dtype(given);
  const Step step = step_of(operation.reduction, dtype);
  // As in a contraction, products reach their sum unrounded: squares soon outgrow f16.
  const bool sums_products = step.kind == "Add" && operands[0].def->kind() == "Multiply";
  const TensorValue x = sums_products ? function.unrounded_tensor(operands[0], given)
                                      : function.tensor(operands[0], given);
  TensorValue result = fold(block, convert(block, x, dtype), operation.axes, step, dtype);
  if (operands.size() == 2) {
    const TensorValue initial = convert(block, function.tensor(operands[1], given), dtype);
    result = loop_nest(block, {{result, loop_range(result.type.extents.size())}, {initial, {}}},
                       result.type, [&](Block& body, const std::vector<Ssa>& elements) {
                         return binary(body, step.kind, elements[0], elements[1], dtype);
                       });
  }
  function.define(operation, result);
}

}  // namespace Mln::Compiler
