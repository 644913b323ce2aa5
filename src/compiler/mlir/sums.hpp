#pragma once

// Sums over loops, in the dtype of their terms.

#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler::Mlir {

/// At each place of `extents`, the sum over `summed_loops` more loops of the product of `factors`,
/// which are one or two.
TensorValue sum_of_products(Block& block, const std::vector<LoopOperand>& factors, Extents extents,
                            std::size_t summed_loops);

/// `x` without `axes`, which are added up.
TensorValue sum_along(Block& block, const TensorValue& x, const std::vector<std::int64_t>& axes);

}  // namespace Mln::Compiler::Mlir
