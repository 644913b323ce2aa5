#pragma once

// How each dtype is held, and how one becomes another.
//
// A `Bool` is an `i8` that is 0 or 1. A 4-bit integer is an `i8` with its value, so that it can be
// addressed like any other element; only a graph's inputs and results are packed.

#include "compiler/mlir/expression.hpp"
#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler::Mlir {

/// `Bool` is.
[[nodiscard]] bool is_unsigned(DType dtype);

/// The constant that `value` converts to.
Ssa number(Block& block, double value, DType dtype);
/// The constant tensor that `values` convert to.
TensorValue numbers(Block& block, std::span<const double> values, const TensorType& type);

Ssa convert(Block& block, const Ssa& x, DType from, DType to);
TensorValue convert(Block& block, const TensorValue& x, DType to);

/// The bits of `x` as an integer of the width that holds it; those above `dtype`'s are zero.
Expr bits_of(const Expr& x, DType dtype);
/// The `dtype` that the lowest bits of the integer `bits` spell.
Expr from_bits(const Expr& bits, DType dtype);

/// The bits of `x`, a `from`, as a `to` of the same width.
Expr reinterpreted(const Expr& x, DType from, DType to);
/// One of the narrower `to`s that make up `x`. The integer `part` counts from the lowest.
Expr narrower_part(const Expr& x, DType from, DType to, const Expr& part);
/// The wider `to` that is made of the `from`s which `part` gives, from the lowest on.
Expr joined_parts(Block& block, DType from, DType to, const std::function<Ssa(std::int64_t)>& part);

/// `x` rounded to a format with these numbers of bits, as StableHLO's `reduce_precision` does.
Expr reduce_precision(const Expr& x, DType dtype, int exponent_bits, int mantissa_bits);

}  // namespace Mln::Compiler::Mlir
