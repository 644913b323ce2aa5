// Scatter, as a routine: IREE's own writes wherever an index points.

#include <algorithm>
#include <map>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/routine.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;
using Sdk::other_axes;

/// One loop for each axis of the updates, in order.
class ScatterRoutine {
 public:
  ScatterRoutine(PrimitiveCalls& primitives, const Scatter& operation, const TensorValue& target,
                 const TensorValue& indices, const TensorValue& updates)
      : operation_(&operation),
        routine_(primitives),
        indices_(routine_.read(indices)),
        updates_(routine_.read(updates)),
        target_(routine_.update(target)) {}

  TensorValue run(OperationState& state, const Extents& of_updates) {
    const std::vector<std::int64_t> axes = parallel_axes();
    const Index tasks = state.index(product(state.block(), at_axes(of_updates, axes)));
    return routine_.run(state.block(), tasks, [&](Index task) {
      for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        const Index extent = max(updates_.extents[*axis], 1);
        of_task_.emplace(*axis, task % extent);
        task = task / extent;
      }
      visit({});
    });
  }

 private:
  /// The axes of the updates along which no two can meet. The CPU is faster with one plain loop.
  [[nodiscard]] std::vector<std::int64_t> parallel_axes() const {
    std::vector<std::int64_t> axes;
    auto window = operation_->update_window.begin();
    for (const std::int64_t axis : window_axes()) {
      const bool is_indexed = std::ranges::count(operation_->to_operand, axis) != 0;
      if (routine_.is_on_gpu() && !is_indexed) axes.push_back(*window);
      ++window;
    }
    return axes;
  }

  /// Of the target.
  [[nodiscard]] std::vector<std::int64_t> window_axes() const {
    return other_axes(target_.extents.size(),
                      Sdk::joined(operation_->inserted_window, operation_->input_batching));
  }

  void visit(const Indices& outer) {
    if (const auto own = of_task_.find(std::ssize(outer)); own != of_task_.end()) {
      return visit(Sdk::joined(outer, {own->second}));
    }
    if (outer.size() < updates_.extents.size()) {
      routine_.loop(updates_.extents[outer.size()],
                    [&](const Index& i) { visit(Sdk::joined(outer, {i})); });
      return;
    }
    Block& block = routine_.block();
    const Indices place = target_place(outer);
    Ssa is_inside = block.integer(1, "i1");
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      const Ssa at = place[axis].value(block);
      is_inside = block.apply(
          "arith.andi", {is_inside, block.compare("ult", at, target_.extents[axis].value(block))});
    }
    routine_.when(is_inside, [&] { combine(routine_.load(updates_, outer), place); });
  }

  Indices target_place(const Indices& in_updates) {
    const Scatter& op = *operation_;
    // An index vector is read from here, with a further axis of extent 1 if it is implied.
    Indices in_indices = at_axes(in_updates, other_axes(in_updates.size(), op.update_window));
    in_indices.insert(in_indices.begin() + op.index_vector_axis, 0);
    Array indices = indices_;
    indices.extents.resize(in_indices.size(), 1);

    Indices place(target_.extents.size(), 0);
    for (std::size_t i = 0; i < op.input_batching.size(); ++i) {
      place[op.input_batching[i]] = in_indices[op.indices_batching[i]];
    }
    for (std::int64_t i = 0; i < std::ssize(op.to_operand); ++i) {
      in_indices[op.index_vector_axis] = i;
      place[op.to_operand[i]] = start(routine_.load(indices, in_indices));
    }
    auto window = op.update_window.begin();
    for (const std::int64_t axis : window_axes()) {
      place[axis] = place[axis] + in_updates[*window++];
    }
    return place;
  }

  Index start(const Ssa& stored) {
    Block& block = routine_.block();
    Ssa wide = convert(block, stored, indices_.dtype, DType::Int64);
    // Read as negative, a huge index plus its place in the window would come back inside.
    if (indices_.dtype == DType::UInt64) {
      wide = block.apply("arith.minui", {wide, block.integer(INT64_MAX, "i64")});
    }
    if (routine_.target() == Target::Vulkan) {  // Its `index` has 32 bits.
      wide =
          Expr(block, wide).apply("arith.minsi", INT32_MAX).apply("arith.maxsi", INT32_MIN).ssa();
    }
    return {block, block.cast("arith.index_cast", wide, "index")};
  }

  void combine(Ssa value, const Indices& place) {
    if (const std::string_view kind = combination(); !kind.empty()) {
      value = binary(routine_.block(), kind, routine_.load(target_, place), value, target_.dtype);
    }
    routine_.store(value, target_, place);
  }

  [[nodiscard]] std::string_view combination() const {
    switch (operation_->update) {
      case ScatterUpdate::Add:
        return "Add";
      case ScatterUpdate::Multiply:
        return "Multiply";
      case ScatterUpdate::Maximum:
        return "Maximum";
      case ScatterUpdate::Minimum:
        return "Minimum";
      case ScatterUpdate::Replace:
        break;
    }
    return {};
  }

  const Scatter* operation_;
  Routine routine_;
  Array indices_;
  Array updates_;
  Array target_;
  std::map<std::int64_t, Index> of_task_;  // its place along each parallel axis
};

}  // namespace

void lower(OperationState& state, const Scatter& operation) {
  const TensorValue x = state.operand(0);
  const TensorValue indices = state.function().tensor(operation.operands()[1]);
  const TensorValue updates = state.operand(2);
  const auto require_same = [&](const Extents& a, const Extents& b, std::string_view reason) {
    for (std::size_t i = 0; i < a.size(); ++i) state.require_equal(a[i], b[i], reason);
  };
  const Extents& of_indices = indices.type.extents;
  const Extents& of_updates = updates.type.extents;
  require_same(at_axes(x.type.extents, operation.input_batching),
               at_axes(of_indices, operation.indices_batching), "the batch extents differ");
  require_same(at_axes(of_updates, other_axes(of_updates.size(), operation.update_window)),
               at_axes(of_indices, other_axes(of_indices.size(), {operation.index_vector_axis})),
               "the updates need one window for each index vector");
  auto window = operation.update_window.begin();
  for (const std::int64_t axis :
       other_axes(x.type.extents.size(),
                  Sdk::joined(operation.inserted_window, operation.input_batching))) {
    state.require_order({state.index(of_updates[*window++]), state.index(x.type.extents[axis])},
                        "the window of the updates does not fit");
  }
  const TensorValue copy = writable(state.block(), state.primitives(), x, x.type.extents);
  state.define(ScatterRoutine(state.primitives(), operation, copy, indices, updates)
                   .run(state, updates.type.extents));
}

}  // namespace Mln::Compiler
