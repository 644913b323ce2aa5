#pragma once

// The functions of f32 that IREE gets wrong somewhere. They have no branches, so they vectorize,
// and need no f64, which a GPU may lack.

#include "compiler/mlir/expression.hpp"

namespace Mln::Compiler::Mlir {

/// For a CPU with no instruction to round, IREE calls the C library for each element. From
/// `floor(x) == x` it even makes a call of `truncf`, which it cannot link.
Expr round_down(const Expr& x);
Expr round_to_even(const Expr& x);
Expr round_away_from_zero(const Expr& x);

Expr sine(const Expr& x);
Expr cosine(const Expr& x);
Expr tangent(const Expr& x);
Expr cube_root(const Expr& x);
/// These have C's results for zeros, infinities and NaN. `remainder` is `fmod`, and exact.
Expr remainder(const Expr& a, const Expr& b);
Expr power(const Expr& base, const Expr& exponent);
Expr arc_tangent(const Expr& y, const Expr& x);

}  // namespace Mln::Compiler::Mlir
