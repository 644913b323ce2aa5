#include "compiler/mlir/sums.hpp"

#include "compiler/mlir/arithmetic.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler::Mlir {

TensorValue sum_of_products(Block& block, const std::vector<LoopOperand>& factors, Extents extents,
                            std::size_t summed_loops) {
  const DType dtype = factors.front().value.type.dtype;
  const auto term = [&](Block& body, const std::vector<Ssa>& elements) {
    return factors.size() == 1 ? elements[0]
                               : binary(body, "Multiply", elements[0], elements[1], dtype);
  };
  const TensorType type{std::move(extents), dtype};
  if (summed_loops == 0) return loop_nest(block, factors, type, term);
  return folding_loop_nest(block, factors, fill(block, type, number(block, 0, dtype)), summed_loops,
                           [&](Block& body, const std::vector<Ssa>& elements) {
                             return binary(body, "Add", elements.back(), term(body, elements),
                                           dtype);
                           });
}

TensorValue sum_along(Block& block, const TensorValue& x, const std::vector<std::int64_t>& axes) {
  const std::vector<std::int64_t> kept = Sdk::other_axes(x.type.extents.size(), axes);
  LoopOperand terms{x, {}};
  assign_loops(terms, Sdk::joined(kept, axes), 0);
  return sum_of_products(block, {terms}, Sdk::at_axes(x.type.extents, kept), axes.size());
}

}  // namespace Mln::Compiler::Mlir
