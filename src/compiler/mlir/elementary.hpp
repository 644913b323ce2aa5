#pragma once

// The functions of f32 that IREE gets wrong somewhere. They have no branches, so they vectorize,
// and need no f64, which a GPU may lack.

#include "compiler/mlir/expression.hpp"

namespace Mln::Compiler::Mlir {

Expr sine(const Expr& x);
Expr cosine(const Expr& x);
Expr tangent(const Expr& x);
Expr cube_root(const Expr& x);
/// These two have C's results for zeros, infinities and NaN.
Expr power(const Expr& base, const Expr& exponent);
Expr arc_tangent(const Expr& y, const Expr& x);

}  // namespace Mln::Compiler::Mlir
