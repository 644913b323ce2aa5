#include <limits>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {

using namespace Mlir;
using Sdk::at_axes;
using Sdk::joined;

void lower(FunctionState& function, const Sdk::Functional::AxisReduction& operation) {
  const DType dtype = function.compute_dtype(operation);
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

}  // namespace Mln::Compiler
