#pragma once

// Arithmetic on single elements, defined for every input: LLVM's is not.

#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler::Mlir {

[[nodiscard]] bool is_unsigned(DType dtype);

/// The constant that `value` converts to.
Ssa number(Block& block, double value, DType dtype);

/// `kind` is the name of an operation in `Functional`, such as `Exp` or `Add`.
Ssa unary(Block& block, std::string_view kind, const Ssa& x, DType dtype);
Ssa binary(Block& block, std::string_view kind, const Ssa& a, const Ssa& b, DType dtype);

Ssa convert(Block& block, const Ssa& x, DType from, DType to);
TensorValue convert(Block& block, const TensorValue& x, DType to);

/// The integer `x` as an `index` from 0 to the index `last`.
Ssa clamped_index(Block& block, const Ssa& x, DType dtype, const Ssa& last);

}  // namespace Mln::Compiler::Mlir
