#include "compiler/mlir/carrying_loop.hpp"

namespace Mln::Compiler::Mlir {

TensorValue fit_to_carry(Block& block, const TensorValue& x) {
  return x.type.dynamic_extents().empty() ? x : barrier(block, x);
}

TensorValue carrying_loop(Block& outer, Block& body, const Index& count, const TensorValue& initial,
                          const LoopStep& step) {
  const TensorType& type = initial.type;
  // Even a static one needs it: IREE would try to put what the body reads from outside, and what
  // uses the loop's result, into one submission, and fail on the cycle.
  const Ssa first = barrier(outer, initial).ssa;
  body.locate(outer.graph_path());
  const Ssa index = body.argument("index");
  const Ssa carried = body.argument(first.type);
  const TensorValue next = step(index, with_known_extents(body, carried, type));
  body.statement("scf.yield {} : {}", next.ssa, type);

  const std::vector range{outer.integer(0), count.value(outer), outer.integer(1)};
  const Ssa last = outer.emit(
      type.string(), "scf.for {} = {} to {} step {} iter_args({} = {}) -> ({}) {{\n{}  }}", index,
      range[0], range[1], range[2], carried, first, type, body.text());
  return with_known_extents(outer, last, type);
}

}  // namespace Mln::Compiler::Mlir
