// Factorizations and solvers. Each element needs the ones before it, so they are routines.

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/routine.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// `x` as `[stack, rows, columns]`.
TensorValue stacked(Block& block, const TensorValue& x) {
  const std::span<const Extent> extents = x.type.extents;
  return reshape(
      block, x,
      {product(block, extents.first(extents.size() - 2)), extents.end()[-2], extents.back()});
}

Extent order_of(OperationState& state, const TensorValue& x) {
  return state.require_equal(x.type.extents.end()[-2], x.type.extents.back(),
                             "the matrices are not square");
}

Indices place(const Index& matrix, const Index& row, const Index& column, bool transposed) {
  return transposed ? Indices{matrix, column, row} : Indices{matrix, row, column};
}

/// `whole`, less the products of the pairs that `factors` gives for each number below `count`.
Ssa less_products(Routine& routine, const Ssa& whole, const Index& count,
                  const std::function<std::vector<Ssa>(const Index&)>& factors) {
  return routine.fold(count, whole, [&](const Index& i, const Ssa& rest) {
    Block& block = routine.block();
    return block.apply("arith.subf", {rest, block.apply("arith.mulf", factors(i))});
  });
}

}  // namespace

void lower(OperationState& state, const Cholesky& operation) {
  const TensorValue x = state.summand(0);
  order_of(state, x);
  const TensorValue matrices = stacked(state.block(), x);
  Routine routine(state.primitives());
  Block& block = routine.block();
  const Array given = routine.read(matrices);
  const Array factor = routine.create(matrices.type);

  const auto factorize = [&](const Index& matrix) {
    const auto at = [&](const Index& i, const Index& j) {
      return place(matrix, i, j, !operation.lower);
    };
    const auto rest = [&](const Index& i, const Index& j) {
      return less_products(routine, routine.load(given, at(i, j)), j, [&](const Index& k) {
        return std::vector{routine.load(factor, at(i, k)), routine.load(factor, at(j, k))};
      });
    };
    routine.loop(given.extents[1], [&](const Index& i) {
      routine.loop(i, [&](const Index& j) {
        routine.store(block.apply("arith.divf", {rest(i, j), routine.load(factor, at(j, j))}),
                      factor, at(i, j));
        routine.store(block.real(0), factor, at(j, i));
      });
      routine.store(block.apply("math.sqrt", {rest(i, i)}), factor, at(i, i));
    });
  };
  const TensorValue factors =
      routine.run(state.block(), state.index(matrices.type.extents[0]), factorize);
  state.define(reshape(state.block(), factors, x.type.extents));
}

void lower(OperationState& state, const TriangularSolve& operation) {
  const TensorValue a = state.summand(0);
  const TensorValue b = state.summand(1);
  const Extents& extents = b.type.extents;
  for (std::size_t axis = 0; axis + 2 < extents.size(); ++axis) {
    state.require_equal(a.type.extents[axis], extents[axis], "the batch extents differ");
  }
  state.require_equal(order_of(state, a), extents.end()[operation.left ? -2 : -1],
                      "the second operand does not fit the matrices");
  const TensorValue sides = stacked(state.block(), b);
  Routine routine(state.primitives());
  Block& block = routine.block();
  const Array matrices = routine.read(stacked(state.block(), a));
  const Array given = routine.read(sides);
  const Array solved = routine.create(sides.type);

  // `x a = b` is `a^T x^T = b^T`, and an upper triangle is a lower one from its far corner.
  const bool flips = (operation.transpose != SolveTranspose::None) == operation.left;
  const bool is_lower = operation.lower != flips;
  const std::size_t across = operation.left ? 2 : 1;
  const auto solve = [&](const Index& task) {
    const Index systems = max(given.extents[across], 1);
    const Index matrix = task / systems;
    const Index system = task % systems;
    const Index& order = matrices.extents[1];
    const auto nth = [&](const Index& i) { return is_lower ? i : order - 1 - i; };
    const auto unknown = [&](const Index& i) {
      return place(matrix, nth(i), system, !operation.left);
    };
    const auto coefficient = [&](const Index& i, const Index& j) {
      const Index row = nth(i);
      return routine.load(matrices, place(matrix, row, nth(j), flips));
    };
    routine.loop(order, [&](const Index& i) {
      Ssa value = less_products(routine, routine.load(given, unknown(i)), i, [&](const Index& j) {
        return std::vector{coefficient(i, j), routine.load(solved, unknown(j))};
      });
      if (!operation.unit) value = block.apply("arith.divf", {value, coefficient(i, i)});
      routine.store(value, solved, unknown(i));
    });
  };
  const Index tasks = state.index(sides.type.extents[0]) * state.index(sides.type.extents[across]);
  const TensorValue result = routine.run(state.block(), tasks, solve);
  state.define(reshape(state.block(), result, extents));
}

}  // namespace Mln::Compiler
