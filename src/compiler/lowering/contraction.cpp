// Sums of products.

#include "compiler/lowering/structure.hpp"
#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::at_axes;
using Sdk::joined;
using Sdk::Functional::Contraction;

constexpr std::string_view kPairsDiffer = "the paired extents differ";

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

void lower(FunctionState& function, const Contraction& operation) {
  if (lower_on_kernel(function, operation)) return;
  function.define(operation,
                  multiply_in_loops(function, operation, function.compute_dtype(operation)));
}

}  // namespace Mln::Compiler
