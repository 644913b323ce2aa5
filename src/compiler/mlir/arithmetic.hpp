#pragma once

// Arithmetic on single elements, defined for every input: LLVM's is not.

#include "compiler/mlir/conversion.hpp"

namespace Mln::Compiler::Mlir {

/// `kind` is the name of an operation in `Functional`, such as `Exp` or `Add`, and `dtype` is that
/// of its operands. A predicate gives a `Bool`. Floats are computed in f32 and then rounded.
Ssa unary(Block& block, std::string_view kind, const Ssa& x, DType dtype);
Ssa binary(Block& block, std::string_view kind, const Ssa& a, const Ssa& b, DType dtype);

/// The integer `x` as an `index` from 0 to the index `last`.
Ssa clamped_index(Block& block, const Ssa& x, DType dtype, const Ssa& last);

}  // namespace Mln::Compiler::Mlir
