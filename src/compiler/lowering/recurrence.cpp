// Operations that walk a sequence with a state.

#include <cmath>
#include <numeric>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/routine.hpp"
#include "compiler/mlir/slices.hpp"
#include "compiler/mlir/sums.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// The columns of a state do not affect each other, and a task takes up to this many as a vector.
/// Two such vectors are live at once, which is half of AVX2's registers.
constexpr std::int64_t kMostLanes = 32;

/// Each head of `x`, `[rows, heads, size]`, scaled to the length `length`.
TensorValue normalized(Block& block, const TensorValue& x, double epsilon, double length) {
  const LoopOperand heads{x, {0, 1, 2}};
  const TensorValue squares =
      sum_of_products(block, {heads, heads}, Sdk::at_axes(x.type.extents, {0, 1}), 1);
  return loop_nest(
      block, {heads, {squares, {0, 1}}}, x.type,
      [&](Block& body, const std::vector<Ssa>& elements) {
        const Ssa sum =
            body.apply("arith.addf", {elements[1], body.real(static_cast<float>(epsilon))});
        const Ssa factor = body.apply(
            "arith.divf", {body.real(static_cast<float>(length)), body.apply("math.sqrt", {sum})});
        return body.apply("arith.mulf", {elements[0], factor});
      });
}

/// The delta rule on operands that are checked and normalized, in the operation's order.
class DeltaRoutine {
 public:
  DeltaRoutine(PrimitiveCalls& primitives, const std::vector<TensorValue>& operands,
               const TensorType& flat)
      : routine_(primitives),
        q_(routine_.read(operands[0])),
        k_(routine_.read(operands[1])),
        v_(routine_.read(operands[2])),
        decay_(routine_.read(operands[3])),
        beta_(routine_.read(operands[4])),
        before_(routine_.read(operands[5])),
        output_{routine_.create(flat).memory, flat.dtype, v_.extents},
        state_{output_.memory, flat.dtype, before_.extents,
               v_.extents[0] * v_.extents[1] * v_.extents[2]},
        lanes_(routine_.is_on_gpu() ? 1 : std::gcd(v_.extents[2].known(), kMostLanes)) {}

  TensorValue run(OperationState& state) {
    const Index strips = v_.extents[2] / lanes_;
    return routine_.run(state.block(), v_.extents[1] * strips, [&](const Index& task) {
      const Index head = task / strips;
      const Index column = task % strips * lanes_;
      routine_.loop(state_.extents[1], [&](const Index& i) {
        routine_.store(routine_.load(before_, {head, i, column}, lanes_), state_,
                       {head, i, column});
      });
      routine_.loop(v_.extents[0], [&](const Index& row) { step(row, head, column); });
    });
  }

 private:
  void step(const Index& row, const Index& head, const Index& column) {
    Block& block = routine_.block();
    const Index key_head = head / (v_.extents[1] / k_.extents[1]);
    const auto spread = [&](const Array& array, const Indices& place) {
      return routine_.spread(routine_.load(array, place), lanes_);
    };
    const auto times = [&](const std::vector<Ssa>& pair) {
      return block.apply("arith.mulf", pair);
    };
    const auto plus = [&](const std::vector<Ssa>& pair) { return block.apply("arith.addf", pair); };
    const Ssa zeros = routine_.spread(block.real(0), lanes_);
    const Ssa retained = routine_.spread(
        unary(block, "Exp", routine_.load(decay_, {row, head}), DType::Float32), lanes_);

    const Ssa recalled = routine_.fold(k_.extents[2], zeros, [&](const Index& i, const Ssa& sum) {
      return plus({sum, times({routine_.load(state_, {head, i, column}, lanes_),
                               spread(k_, {row, key_head, i})})});
    });
    const Ssa error = block.apply("arith.subf", {routine_.load(v_, {row, head, column}, lanes_),
                                                 times({retained, recalled})});
    const Ssa delta = times({error, spread(beta_, {row, head})});
    const Ssa output = routine_.fold(k_.extents[2], zeros, [&](const Index& i, const Ssa& sum) {
      const Ssa next = plus({times({routine_.load(state_, {head, i, column}, lanes_), retained}),
                             times({spread(k_, {row, key_head, i}), delta})});
      routine_.store(next, state_, {head, i, column});
      return plus({sum, times({next, spread(q_, {row, key_head, i})})});
    });
    routine_.store(output, output_, {row, head, column});
  }

  Routine routine_;
  Array q_;
  Array k_;
  Array v_;
  Array decay_;
  Array beta_;
  Array before_;
  Array output_;
  Array state_;
  std::int64_t lanes_;
};

}  // namespace

void lower(OperationState& state, const CausalConv1D& /*operation*/) {
  Block& block = state.block();
  const TensorValue x = state.summand(0);
  const TensorValue kernel = state.summand(1);
  const TensorValue before = state.summand(2);
  const TensorValue history = concatenate(block, before, x, 0);
  const TensorValue output =
      sum_of_products(block, {{history, {}, "d0 + d2, d1"}, {kernel, {1, 2}}}, x.type.extents, 1);
  const TensorValue after =
      slice(block, history, {state.index(x.type.extents[0]), 0}, before.type.extents);
  const TensorValue rows = concatenate(block, output, after, 0);
  state.define(reshape(block, rows, {product(block, rows.type.extents)}));
}

void lower(OperationState& state, const GatedDeltaRule& operation) {
  Block& block = state.block();
  std::vector<TensorValue> operands(operation.operands().size());
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = state.summand(i);
  const Extents of_output = operands[2].type.extents;
  const Extents of_state = operands.back().type.extents;
  for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
    Extents extents = Sdk::spliced(operands[i].type.extents, 0, 0, {of_output[0]});
    if (extents.size() == 2) extents[1] = of_output[1];
    operands[i] = state.require_extents(operands[i], extents, "the operands' rows or heads differ");
  }
  const double key_size = static_cast<double>(of_state[1].size);
  operands[0] = normalized(block, operands[0], operation.epsilon, 1 / std::sqrt(key_size));
  operands[1] = normalized(block, operands[1], operation.epsilon, 1);
  const Index size = state.index(product(block, of_output)) + product(block, of_state).size;
  state.define(DeltaRoutine(state.primitives(), operands, {{size.extent()}}).run(state));
}

}  // namespace Mln::Compiler
