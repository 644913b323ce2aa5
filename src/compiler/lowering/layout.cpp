// Operations that put all the elements of a tensor into another shape.

#include <numeric>

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/routine.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;
using Sdk::kMostElements;
using Sdk::Shape;
using Sdk::spliced;

constexpr std::string_view kNoBroadcast = "the extents do not broadcast";

Extents extents_of(const Indices& values) {
  Extents extents;
  for (const Index& value : values) extents.push_back(value.extent());
  return extents;
}

/// `shape`, whose dynamic extents are `open`.
Extents filled_in(const Shape& shape, const Extents& open) {
  Extents extents;
  auto next = open.begin();
  for (const std::int64_t size : shape) {
    extents.push_back(size == Sdk::Tensor::Dynamic ? *next++ : size);
  }
  return extents;
}

/// `shape` with as many elements as `given`. Its dynamic extent, if any, takes what is left over.
Extents refilled(OperationState& state, const Extents& given, const Shape& shape) {
  // Static factors cancel first, so that an extent which the reshape keeps stays the same value.
  const TensorType type{given};
  const std::int64_t before = Sdk::static_elements(type.shape());
  const std::int64_t after = Sdk::static_elements(shape);
  const std::int64_t common = std::max<std::int64_t>(1, std::gcd(before, after));
  Index count = before / common;
  for (const Ssa& extent : type.dynamic_extents()) count = count * state.index(extent);

  const Index open = Sdk::is_static(shape) ? 1 : count / (after / common);
  state.require_equal(count.extent(), (open * (after / common)).extent(),
                      message("the elements do not fill {}", shape));
  return filled_in(shape, {open.extent()});
}

void define_reshaped(OperationState& state, const TensorValue& x, const Extents& wanted) {
  const Extents extents = state.result_extents(wanted);
  const Extent count = product(state.block(), x.type.extents);
  state.require_equal(count, product(state.block(), extents),
                      "the extents have another number of elements");
  state.define(reshape(state.block(), x, extents));
}

void require_broadcast(OperationState& state, const Extent& from, const Extent& to) {
  if (from == to || from.size == 1) return;
  Block& block = state.block();
  const Ssa own = from.index(block);
  const Ssa repeats = block.compare("eq", own, block.integer(1));
  state.require_equal(block.select(repeats, to.index(block), own), to, kNoBroadcast);
}

/// Axis `i` of `x` becomes axis `axes[i]` of `wanted`.
void define_broadcast(OperationState& state, TensorValue x, const Shape& axes,
                      const Extents& wanted) {
  const Extents extents = state.result_extents(wanted);
  // Only the call knows whether a dynamic extent is 1, so those axes repeat by their places.
  Extents stretched = x.type.extents;
  for (const std::int64_t axis : Sdk::dynamic_axes(x.type.shape())) {
    stretched[axis] = extents[axes[axis]];
    require_broadcast(state, x.type.extents[axis], stretched[axis]);
  }
  if (stretched != x.type.extents) {
    x = picked(state.block(), x, stretched, [&](Block& body, Indices place) {
      for (std::size_t axis = 0; axis < place.size(); ++axis) {
        const Extent& own = x.type.extents[axis];
        if (own != stretched[axis]) place[axis] = min(place[axis], Index(body, own) - 1);
      }
      return place;
    });
  }
  state.define(walked(state.block(), state.repeating(x, axes, extents, kNoBroadcast), extents));
}

/// The extent of two that NumPy broadcasts against each other.
Extent common_extent(Block& block, Extent a, Extent b) {
  if (a == b || b.size == 1) return a;
  if (a.size == 1 || !b.is_dynamic()) return b;
  if (!a.is_dynamic()) return a;
  // In a fixed order, so that `Expand(a, b)` and `Expand(b, a)` have the very same extent.
  if (b.value.name < a.value.name) std::swap(a, b);
  return block.select(block.compare("eq", a.value, block.integer(1)), b.value, a.value);
}

/// `x`, with `interior` copies of `value` between the elements of each axis.
TensorValue spread_out(OperationState& state, const TensorValue& x, const TensorValue& value,
                       const Indices& interior) {
  TensorType type = x.type;
  for (std::size_t axis = 0; axis < interior.size(); ++axis) {
    if (interior[axis].is_known() && interior[axis].known() == 0) continue;
    const Index count = state.index(x.type.extents[axis]);
    const Index step = interior[axis] + 1;
    state.require_size({count.extent(), step.extent()});
    type.extents[axis] = max(count * step - interior[axis], 0).extent();
  }
  if (type.extents == x.type.extents) return x;
  state.require_size(type.extents);
  return loop_nest(state.block(), {{value, {}}}, type,
                   [&](Block& body, const std::vector<Ssa>& elements) {
                     Indices place = loop_places(body, interior.size());
                     Index off_grid = 0;
                     for (std::size_t axis = 0; axis < place.size(); ++axis) {
                       const Index step = Index(body, interior[axis].extent()) + 1;
                       off_grid = off_grid + place[axis] % step;
                       place[axis] = place[axis] / step;
                     }
                     const Ssa is_own = body.compare("eq", off_grid.value(body), body.integer(0));
                     return body.select(is_own, element_at(body, x, place), elements[0]);
                   });
}

void define_padded(OperationState& state, const Indices& low, const Indices& high,
                   const Indices& interior) {
  Block& block = state.block();
  const TensorValue value = state.operand(1);
  const TensorValue x = spread_out(state, state.operand(0), value, interior);
  Extents extents;
  Extents kept;
  Indices from;
  Indices to;
  for (std::size_t axis = 0; axis < low.size(); ++axis) {
    const Index count = state.index(x.type.extents[axis]);
    const Index padded = count + low[axis] + high[axis];
    state.require_order({0, padded}, "it removes more than an axis has");
    extents.push_back(padded.extent());
    const Index before = max(0 - low[axis], 0);
    const Index removed = before + max(0 - high[axis], 0);
    const bool keeps_all = removed.is_known() && removed.known() == 0;
    kept.push_back((keeps_all ? count : max(count - removed, 0)).extent());
    from.push_back(keeps_all ? 0 : min(before, count));
    to.push_back(keeps_all ? low[axis] : min(max(low[axis], 0), padded));
  }
  extents = state.result_extents(extents);
  const TensorValue background = writable(block, state.primitives(), value, extents);
  state.define(insert(block, slice(block, x, from, kept), background, to));
}

}  // namespace

void lower(OperationState& state, const Reshape& operation) {
  const TensorValue x = state.operand(0);
  if (Sdk::dynamic_axes(operation.shape).size() > 1) {
    const Extents open = at_axes(x.type.extents, Sdk::dynamic_axes(x.type.shape()));
    define_reshaped(state, x, filled_in(operation.shape, open));
  } else {
    state.define(reshape(state.block(), x, refilled(state, x.type.extents, operation.shape)));
  }
}

void lower(OperationState& state, const DynamicReshape& /*operation*/) {
  const TensorValue x = state.operand(0);
  define_reshaped(state, x, extents_of(state.integers(1)));
}

void lower(OperationState& state, const Flatten& operation) {
  const TensorValue x = state.operand(0);
  const Extents merged(x.type.extents.begin() + operation.first,
                       x.type.extents.begin() + operation.last + 1);
  // Beside an empty axis, extents can be of any size.
  state.require_size(merged);
  state.define(reshape(
      state.block(), x,
      spliced(x.type.extents, operation.first, operation.last, {product(state.block(), merged)})));
}

void lower(OperationState& state, const Unflatten& operation) {
  const TensorValue x = state.operand(0);
  const Extents parts = refilled(state, {x.type.extents[operation.axis]}, operation.sizes);
  state.define(
      reshape(state.block(), x, spliced(x.type.extents, operation.axis, operation.axis, parts)));
}

void lower(OperationState& state, const Transpose& operation) {
  LoopOperand x{state.operand(0), {}};
  assign_loops(x, operation.permutation, 0);
  state.define(walked(state.block(), x, at_axes(x.value.type.extents, operation.permutation)));
}

void lower(OperationState& state, const Reverse& operation) {
  const TensorValue x = state.operand(0);
  state.define(picked(state.block(), x, x.type.extents, [&](Block& body, Indices place) {
    for (const std::int64_t axis : operation.axes) {
      place[axis] = Index(body, x.type.extents[axis]) - 1 - place[axis];
    }
    return place;
  }));
}

void lower(OperationState& state, const Concatenate& operation) {
  const TensorValue a = state.operand(0);
  const TensorValue b = state.operand(1);
  const std::int64_t axis = operation.axis;
  Extents extents = a.type.extents;
  for (const std::int64_t other : Sdk::other_axes(extents.size(), {axis})) {
    extents[other] = state.require_equal(extents[other], b.type.extents[other],
                                         "the operands differ on another axis");
  }
  const auto aligned = [&](const TensorValue& x) {
    return reshape(state.block(), x, spliced(extents, axis, axis, {x.type.extents[axis]}));
  };
  const TensorValue first = aligned(a);
  state.define(concatenate(state.block(), first, aligned(b), axis));
}

void lower(OperationState& state, const Broadcast& operation) {
  const TensorValue x = state.operand(0);
  const Extents source = state.extents(operation.operands().size() - 1);
  define_broadcast(state, x, operation.axes,
                   filled_in(operation.shape, at_axes(source, operation.source_axes())));
}

void lower(OperationState& state, const DynamicBroadcast& operation) {
  const TensorValue x = state.operand(0);
  define_broadcast(state, x, operation.axes, extents_of(state.integers(1)));
}

void lower(OperationState& state, const Expand& operation) {
  const TensorValue x = state.operand(0);
  const Extents other = state.extents(1);
  const std::size_t rank = operation.results().front().shape.size();
  const std::size_t added = rank - x.type.extents.size();
  Extents extents = Sdk::joined(Extents(added, 1), x.type.extents);
  auto extent = extents.end() - std::ssize(other);
  for (const Extent& wanted : other) {
    *extent = common_extent(state.block(), *extent, wanted);
    require_broadcast(state, wanted, *extent++);
  }
  define_broadcast(state, x, loop_range(rank - added, added), extents);
}

void lower(OperationState& state, const Pad& operation) {
  const auto amounts = [](const Shape& values) { return Indices(values.begin(), values.end()); };
  define_padded(state, amounts(operation.low), amounts(operation.high),
                amounts(operation.interior));
}

void lower(OperationState& state, const DynamicPad& /*operation*/) {
  const auto amounts = [&](std::size_t operand, std::int64_t lowest) {
    Indices values = state.integers(operand);
    for (const Index& value : values) {
      state.require_order({lowest, value, kMostElements},
                          "an amount is too large, or an interior one is negative");
    }
    return values;
  };
  const Indices low = amounts(2, -kMostElements);
  const Indices high = amounts(3, -kMostElements);
  define_padded(state, low, high, amounts(4, 0));
}

}  // namespace Mln::Compiler
