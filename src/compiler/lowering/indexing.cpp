// Operations that pick or replace some of a tensor's elements.

#include <algorithm>
#include <map>

#include "compiler/lowering/structure.hpp"
#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/routine.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;
using Sdk::other_axes;

void define_sliced(OperationState& state, const Indices& starts, const Indices& limits,
                   const Indices& strides) {
  const TensorValue x = state.operand(0);
  Extents extents;
  bool is_dense = true;
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    const Index& stride = strides[axis];
    state.require_order({0, starts[axis], limits[axis], state.index(x.type.extents[axis])},
                        "the range is not inside the operand");
    state.require_order({1, stride, Sdk::kMostElements}, "a stride is not from 1 to 2^48");
    extents.push_back(((limits[axis] - starts[axis] + (stride - 1)) / max(stride, 1)).extent());
    is_dense = is_dense && stride.is_known() && stride.known() == 1;
  }
  if (is_dense) return state.define(slice(state.block(), x, starts, extents));
  state.define(picked(state.block(), x, extents, [&](Block&, Indices place) {
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = place[axis] * strides[axis] + starts[axis];
    }
    return place;
  }));
}

/// Where a block of `part` starts inside `whole`, by the operands from `first` on.
Indices clamped_starts(OperationState& state, std::size_t first, const Extents& part,
                       const Extents& whole, std::string_view misfit) {
  Indices starts(whole.size(), 0);
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (part[axis] == whole[axis]) continue;
    state.require_order({state.index(part[axis]), state.index(whole[axis])}, misfit);
    const Index last = state.index(whole[axis]) - state.index(part[axis]);
    starts[axis] = max(min(state.integers(first + axis).front(), last), 0);
  }
  return starts;
}

TensorValue copy_of(OperationState& state, const TensorValue& x) {
  return writable(state.block(), state.primitives(), x, x.type.extents);
}

/// Scatter's loops: one for each axis of the updates, in order.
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

void lower(OperationState& state, const Slice& operation) {
  const Extents source = state.extents(operation.operands().size() - 1);
  const std::vector<std::int64_t> source_axes = operation.source_axes();
  auto next = source_axes.begin();
  Indices limits;
  for (const std::int64_t limit : operation.limits) {
    limits.push_back(limit == Sdk::Tensor::Dynamic ? state.index(source[*next++]) : limit);
  }
  define_sliced(state, Indices(operation.starts.begin(), operation.starts.end()), limits,
                Indices(operation.strides.begin(), operation.strides.end()));
}

void lower(OperationState& state, const RealDynamicSlice& /*operation*/) {
  const Indices starts = state.integers(1);
  const Indices limits = state.integers(2);
  define_sliced(state, starts, limits, state.integers(3));
}

void lower(OperationState& state, const DynamicSlice& operation) {
  const TensorValue x = state.operand(0);
  Extents extents = x.type.extents;
  for (const std::int64_t axis : other_axes(extents.size(), Sdk::dynamic_axes(operation.sizes))) {
    extents[axis] = operation.sizes[axis];
  }
  const Indices starts = clamped_starts(state, 1, extents, x.type.extents,
                                        message("a block of {} does not fit", operation.sizes));
  state.define(slice(state.block(), x, starts, extents));
}

void lower(OperationState& state, const DynamicUpdateSlice& /*operation*/) {
  const TensorValue x = state.operand(0);
  const TensorValue update = state.operand(1);
  const Indices starts =
      clamped_starts(state, 2, update.type.extents, x.type.extents, "the update does not fit");
  state.define(insert(state.block(), update, copy_of(state, x), starts));
}

void lower(OperationState& state, const Gather& operation) {
  if (lower_on_kernel(state.function(), operation)) return;
  const TensorValue table = state.operand(0);
  const TensorValue indices = state.function().tensor(operation.operands()[1]);
  const std::int64_t axis = operation.axis;
  const Index entries = state.index(table.type.extents[axis]);
  state.require_order({1, entries}, "the table is empty");
  const Ssa last = (entries - 1).value(state.block());

  const std::int64_t index_rank = std::ssize(indices.type.extents);
  const Extents extents =
      state.result_extents(Sdk::spliced(table.type.extents, axis, axis, indices.type.extents));
  state.define(loop_nest(
      state.block(), {{indices, loop_range(index_rank, axis)}}, {extents, table.type.dtype},
      [&](Block& body, const std::vector<Ssa>& elements) {
        const Index entry(body, clamped_index(body, elements[0], indices.type.dtype, last));
        return element_at(
            body, table,
            Sdk::spliced(loop_places(body, extents.size()), axis, axis + index_rank - 1, {entry}));
      }));
}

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
  state.define(ScatterRoutine(state.primitives(), operation, copy_of(state, x), indices, updates)
                   .run(state, updates.type.extents));
}

void lower(OperationState& state, const GetDimensionSize& operation) {
  const Index extent = state.index(state.extents(0)[operation.axis]);
  state.require_order({extent, INT32_MAX}, "the extent does not fit an i32");
  Block& block = state.block();
  state.function().define_integer(operation,
                                  block.cast("arith.index_cast", extent.value(block), "i32"));
}

void lower(OperationState& state, const SetDimensionSize& operation) {
  const TensorValue x = state.operand(0);
  const Index size = state.integers(1).front();
  Extents extents = x.type.extents;
  state.require_order({0, size, state.index(extents[operation.axis])},
                      "the size is negative or above the extent");
  extents[operation.axis] = size.extent();
  state.define(slice(state.block(), x, Indices(extents.size(), 0), extents));
}

}  // namespace Mln::Compiler
