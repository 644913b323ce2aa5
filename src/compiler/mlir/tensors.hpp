#pragma once

// Tensors in MLIR, and the loops that are written over them.

#include <cstdint>
#include <functional>
#include <vector>

#include "compiler/mlir/block.hpp"

namespace Mln::Compiler::Mlir {

/// The length of an axis: a number, or an `index` that each call computes.
struct Extent {
  Extent(std::int64_t fixed) : size(fixed) {}
  Extent(Ssa computed) : size(-1), value(std::move(computed)) {}

  [[nodiscard]] bool is_dynamic() const { return size < 0; }
  [[nodiscard]] Ssa index(Block& block) const { return is_dynamic() ? value : block.integer(size); }
  bool operator==(const Extent&) const = default;

  std::int64_t size;
  Ssa value;
};

using Extents = std::vector<Extent>;

struct TensorType {
  Extents extents;
  DType dtype = DType::Float32;

  /// With -1 for a dynamic extent.
  [[nodiscard]] std::vector<std::int64_t> shape() const;
  [[nodiscard]] std::vector<Ssa> dynamic_extents() const;
  /// Whether an extent is known to be 0.
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] std::string string() const { return tensor_type(shape(), dtype); }
  /// The form that the `flow` dialect wants: `tensor<?x4xf32>{%rows}`.
  [[nodiscard]] std::string with_extents() const;
};

struct TensorValue {
  Ssa ssa;
  TensorType type;
};

[[nodiscard]] Extent product(Block& block, std::span<const Extent> extents);

TensorValue uninitialized(Block& block, const TensorType& type);
/// A tensor whose elements are all `element`.
TensorValue fill(Block& block, const TensorType& type, const Ssa& element);
/// The same elements, uncopied.
TensorValue reshape(Block& block, const TensorValue& x, Extents extents);

/// The same value, across which IREE neither folds nor fuses.
TensorValue barrier(Block& block, const TensorValue& x);
/// `value`, which has the extents of `type`, in a form in which IREE knows them.
TensorValue with_known_extents(Block& block, const Ssa& value, const TensorType& type);
/// The element of `x` at the `index` values `place`, which must be in range.
Ssa element_at(Block& block, const TensorValue& x, const std::vector<Ssa>& place);

/// An operand of `loop_nest`, and for each of its axes the loop that walks it.
struct LoopOperand {
  TensorValue value;
  std::vector<std::int64_t> loops;
  /// In place of `loops`, for a sliding window: one expression an axis, as in `d0, d1 * 2 + d2`.
  std::string places{};
};

/// Has the loops from `first` on walk `axes` of `operand`.
void assign_loops(LoopOperand& operand, const std::vector<std::int64_t>& axes, std::size_t first);

/// Loops 0 to `count - 1`, from `first` on.
[[nodiscard]] std::vector<std::int64_t> loop_range(std::size_t count, std::size_t first = 0);

/// Gets the current element of each operand, then that of the result, and returns the new one.
using LoopBody = std::function<Ssa(Block&, const std::vector<Ssa>&)>;

/// In a `LoopBody`, the `index` of each of the first `count` loops.
std::vector<Ssa> loop_indices(Block& body, std::size_t count);
/// The row-major number of the element at `place` among `extents`, as an `index`.
Ssa flat_index(Block& block, const std::vector<Ssa>& place, const Extents& extents);

/// One loop for each axis of `result`, computing every element.
TensorValue loop_nest(Block& block, const std::vector<LoopOperand>& operands,
                      const TensorType& result, const LoopBody& body);

/// One loop for each axis of `initial`, then `folded_loops` more that accumulate into it.
TensorValue folding_loop_nest(Block& block, const std::vector<LoopOperand>& operands,
                              const TensorValue& initial, std::size_t folded_loops,
                              const LoopBody& body);

}  // namespace Mln::Compiler::Mlir
