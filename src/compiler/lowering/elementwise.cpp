#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"

namespace Mln::Compiler {

using namespace Mlir;

void lower(FunctionState& function, const Sdk::Functional::Unary& operation) {
  const DType dtype = function.compute_dtype(operation);
  const TensorValue x = function.tensor(operation.operands()[0]);
  function.define(operation, loop_nest(function.block(), {{x, loop_range(x.type.extents.size())}},
                                       x.type, [&](Block& body, const std::vector<Ssa>& elements) {
                                         return unary(body, operation.kind(), elements[0], dtype);
                                       }));
}

void lower(FunctionState& function, const Sdk::Functional::Binary& operation) {
  const DType dtype = function.compute_dtype(operation);
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const auto compute = [&](Block& block, const std::vector<Ssa>& elements) {
    return binary(block, operation.kind(), elements[0], elements[1], dtype);
  };
  if (dtype == DType::Int32 && function.is_integer(operands[0]) &&
      function.is_integer(operands[1])) {
    function.define_integer(operation, compute(function.block(), {function.integer(operands[0]),
                                                                  function.integer(operands[1])}));
    return;
  }

  const TensorValue a = function.tensor(operands[0], dtype);
  const TensorValue b = function.tensor(operands[1], dtype);
  // `b` loses its axes of extent 1, and so repeats along them.
  const std::size_t rank = a.type.extents.size();
  std::vector<Extent> kept;
  std::vector<std::int64_t> loops;
  std::size_t axis = rank - b.type.extents.size();
  for (const Extent& extent : b.type.extents) {
    if (extent.size != 1 || a.type.extents[axis].size == 1) {
      function.check_equal(operation, a.type.extents[axis], extent, "the operands' extents differ");
      kept.push_back(a.type.extents[axis]);
      loops.push_back(static_cast<std::int64_t>(axis));
    }
    ++axis;
  }
  const TensorValue repeated = reshape(function.block(), b, kept);
  function.define(operation, loop_nest(function.block(), {{a, loop_range(rank)}, {repeated, loops}},
                                       a.type, compute));
}

void lower(FunctionState& function, const Sdk::Functional::Convert& operation) {
  function.define(operation, function.tensor(operation.operands()[0], operation.dtype));
}

}  // namespace Mln::Compiler
