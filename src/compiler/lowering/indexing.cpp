// Operations that pick or replace some of a tensor's elements.

#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/routine.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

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
  const TensorValue copy = writable(state.block(), state.primitives(), x, x.type.extents);
  state.define(insert(state.block(), update, copy, starts));
}

void lower(OperationState& state, const Gather& operation) {
  if (lower_look_up(state.function(), operation)) return;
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
