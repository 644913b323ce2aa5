// Sort: finds the order of each row's keys with a merge sort, then gathers every operand by it.
// IREE's own sort is quadratic, not stable, and overwrites its operands.

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/carrying_loop.hpp"
#include "compiler/mlir/conversion.hpp"
#include "compiler/mlir/routine.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using Sdk::at_axes;
using Sdk::joined;
using Sdk::Functional::SortDirection;

/// An `i64` that orders, as a signed number, as `x` does.
Expr key_of(Block& block, const Ssa& x, DType dtype) {
  if (!is_floating_point(dtype)) {
    const Expr wide(block, convert(block, x, dtype, DType::Int64));
    return dtype == DType::UInt64 ? wide ^ INT64_MIN : wide;
  }
  const Expr real(block, convert(block, x, dtype, DType::Float32));
  const Expr bits = bits_of(real, DType::Float32).resized(64);
  const Expr magnitude = bits & 0x7FFFFFFF;
  return except(except(magnitude, bits > magnitude, -magnitude), real.is_nan(), INT32_MAX);
}

/// How often runs of one must double to reach `length`.
Index passes_for(Block& block, const Index& length) {
  const Expr last(block, (max(length, 1) - 1).value(block));
  const Expr zeros = last.resized(32).apply("math.ctlz");
  return 32 - Index(block, zeros.cast("arith.index_cast", "index").ssa());
}

/// For each row of the matrix `keys`, its columns in sorted order. They are half 0 of the result,
/// `[2, rows, length]`: each pass merges neighbouring runs from one half into the other.
TensorValue order_of(FunctionState& function, const TensorValue& keys) {
  Routine routine(function.module().primitives());
  Block& block = routine.block();
  const Array key = routine.read(keys);
  const Array order = routine.create({joined<Extent>({2}, keys.type.extents), DType::Int32});
  const Index& length = key.extents[1];
  const auto as_expr = [&](const Index& x) { return Expr(block, x.value(block)); };
  const auto as_index = [&](const Expr& x) {
    return Index(block, x.cast("arith.index_cast", "index").ssa());
  };

  // Merges `[start, middle)` and `[middle, end)`. A tie takes from the left, which is stable.
  const auto merge = [&](const Index& row, const Index& from, const Index& start,
                         const Index& middle, const Index& end) {
    const auto column_at = [&](const Index& place) {
      return Expr(block, routine.load(order, {from, row, min(place, length - 1)}));
    };
    const auto key_at = [&](const Expr& column) {
      return Expr(block, routine.load(key, {row, as_index(column)}));
    };
    routine.fold(end - start, start.value(block), [&](const Index& step, const Ssa& next_left) {
      const Index left(block, next_left);
      const Index right = middle + start + step - left;
      const Expr a = column_at(left);
      const Expr b = column_at(right);
      const Expr takes_left = (as_expr(right) >= as_expr(end)) |
                              ((as_expr(left) < as_expr(middle)) & key_at(a).is("sle", key_at(b)));
      routine.store(choose(takes_left, a, b).ssa(), order, {1 - from, row, start + step});
      return block.select(takes_left.ssa(), (left + 1).value(block), left.value(block));
    });
  };
  const auto sort_row = [&](const Index& row) {
    const Index passes = passes_for(block, length);
    routine.loop(length, [&](const Index& column) {
      routine.store(as_expr(column).resized(32).ssa(), order, {passes % 2, row, column});
    });
    routine.loop(passes, [&](const Index& pass) {
      const Index run = as_index(as_expr(1) << as_expr(pass));
      routine.loop((length + 2 * run - 1) / (2 * run), [&](const Index& pair) {
        const Index start = 2 * run * pair;
        merge(row, (passes - pass) % 2, start, min(start + run, length),
              min(start + 2 * run, length));
      });
    });
  };
  return routine.run(function.block(), {function.block(), keys.type.extents[0]}, sort_row);
}

/// One of those passes, with a thread for each column. It finds its new place by a binary search of
/// the neighbouring run.
TensorValue merge_in_parallel(Block& caller, PrimitiveCalls& primitives, const TensorValue& keys,
                              const TensorValue& order, const Ssa& pass_number) {
  Routine routine(primitives);
  Block& block = routine.block();
  const Array key = routine.read(keys);
  const Array from = routine.read(order);
  const Array to = routine.create(order.type);
  const Index pass = routine.pass(pass_number);
  const Index length = max(key.extents[1], 1);
  const auto as_expr = [&](const Index& x) { return Expr(block, x.value(block)); };
  const auto power_of_two = [&](const Index& n) {
    return Index(block, (as_expr(1) << as_expr(n)).ssa());
  };

  const auto move = [&](const Index& task) {
    const Index row = task / length;
    const Index place = task % length;
    const auto key_at = [&](const Index& at) {
      const Ssa column = routine.load(from, {0, row, min(at, length - 1)});
      const Index index(block, block.cast("arith.index_cast", column, "index"));
      return Expr(block, routine.load(key, {row, index}));
    };
    const Index run = power_of_two(pass);
    const Index start = place - place % run;
    const Index other(block, (as_expr(start) ^ as_expr(run)).ssa());
    const Index count = min(run, length - min(other, length));
    const Expr own = key_at(place);
    const Expr is_right = as_expr(other) < as_expr(start);
    const Ssa ahead =
        routine.fold(pass + 1, block.integer(0), [&](const Index& i, const Ssa& known) {
          const Index tried = Index(block, known) + power_of_two(pass - i);
          const Expr rival = key_at(other + tried - 1);
          const Expr precedes = rival.is("slt", own) | (is_right & rival.equals(own));
          return block.select(((as_expr(tried) <= as_expr(count)) & precedes).ssa(),
                              tried.value(block), known);
        });
    routine.store(routine.load(from, {0, row, place}), to,
                  {0, row, min(start, other) + place % run + Index(block, ahead)});
  };
  return routine.run(caller, {caller, product(caller, keys.type.extents)}, move);
}

/// As `order_of`, but `[1, rows, length]`, for a GPU: there one thread is very slow.
TensorValue parallel_order_of(FunctionState& function, const TensorValue& keys) {
  Block& outer = function.block();
  const TensorType type{joined<Extent>({1}, keys.type.extents), DType::Int32};
  const TensorValue unsorted = loop_nest(outer, {}, type, [](Block& body, const std::vector<Ssa>&) {
    return body.cast("arith.index_cast", loop_indices(body, 3)[2], "i32");
  });
  Block block = outer.nested();
  return carrying_loop(outer, block, passes_for(outer, {outer, type.extents[2]}), unsorted,
                       [&](const Ssa& pass, const TensorValue& order) {
                         return merge_in_parallel(block, function.module().primitives(), keys,
                                                  order, pass);
                       });
}

}  // namespace

void lower(OperationState& state, const Sdk::Functional::Sort& operation) {
  FunctionState& function = state.function();
  Block& block = function.block();
  LoopOperand first{state.operand(0), {}};
  const Extents extents = first.value.type.extents;
  const Extent& length = extents[operation.axis];
  state.require_order({state.index(length), INT32_MAX}, "the axis is longer than an i32 counts");

  const auto row_axes = Sdk::other_axes(extents.size(), {operation.axis});
  const Extents rows = at_axes(extents, row_axes);
  assign_loops(first, joined(row_axes, {operation.axis}), 0);
  const TensorValue keys =
      loop_nest(block, {first}, {joined(rows, {length}), DType::Int64},
                [&](Block& body, const std::vector<Ssa>& elements) {
                  const Expr key = key_of(body, elements[0], first.value.type.dtype);
                  return (operation.direction == SortDirection::Descending ? key ^ -1 : key).ssa();
                });
  const TensorValue matrix = reshape(block, keys, {product(block, rows), length});
  const TensorValue order = function.module().target() == Target::Cpu
                                ? order_of(function, matrix)
                                : parallel_order_of(function, matrix);

  for (std::size_t i = 0; i < operation.operands().size(); ++i) {
    const TensorValue x = state.require_extents(function.tensor(operation.operands()[i]), extents,
                                                "the shapes differ");
    const auto gather = [&](Block& body, const std::vector<Ssa>&) {
      std::vector<Ssa> place = loop_indices(body, extents.size());
      const Ssa row = flat_index(body, at_axes(place, row_axes), rows);
      Ssa& column = place[operation.axis];
      column = body.cast("arith.index_cast",
                         element_at(body, order, {body.integer(0), row, column}), "index");
      return element_at(body, x, place);
    };
    function.define(operation, loop_nest(block, {}, x.type, gather), i);
  }
}

}  // namespace Mln::Compiler
