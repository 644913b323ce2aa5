#pragma once

// Moving parts of tensors. Nothing here checks a place: the caller has.

#include "compiler/mlir/index.hpp"

namespace Mln::Compiler::Mlir {

/// The block of `x` at `starts`.
TensorValue slice(Block& block, const TensorValue& x, const Indices& starts, Extents extents);

/// `whole`, with `part` at `starts`. `whole` must be `uninitialized` or `writable`.
TensorValue insert(Block& block, const TensorValue& part, const TensorValue& whole,
                   const Indices& starts);

/// `a` and `b` have the same extents on the other axes.
TensorValue concatenate(Block& block, const TensorValue& a, const TensorValue& b, std::size_t axis);

/// In the body of a loop nest: where each of the first `count` loops is.
Indices loop_places(Block& body, std::size_t count);
/// In the body of a loop nest: the element of `x` at `place`.
Ssa element_at(Block& body, const TensorValue& x, const Indices& place);

/// A tensor of `extents`. `source` turns the place of each of its elements into a place in `x`.
TensorValue picked(Block& block, const TensorValue& x, Extents extents,
                   const std::function<Indices(Block&, Indices)>& source);

/// A tensor of `extents`, with the element that the loops of `x` reach at each place.
TensorValue walked(Block& block, const LoopOperand& x, Extents extents);

}  // namespace Mln::Compiler::Mlir
