#pragma once

// How values lie in the Buffers that a graph takes and returns.

#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler {

/// The MLIR type of an argument.
[[nodiscard]] std::string boundary_type(std::span<const std::int64_t> shape, DType dtype);

Mlir::TensorValue import_input(Mlir::Block& block, const Mlir::Ssa& argument,
                               const std::vector<std::int64_t>& shape, DType dtype);
Mlir::Ssa export_result(Mlir::Block& block, const Mlir::TensorValue& x);

}  // namespace Mln::Compiler
