#pragma once

// How values lie in the Buffers that a graph takes and returns.

#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler {

inline constexpr const char* kBuffer = "!hal.buffer";
inline constexpr const char* kBufferView = "!hal.buffer_view";

/// The first `bytes` of `buffer`, as dense elements of the MLIR type `element`.
Mlir::Ssa buffer_view(Mlir::Block& block, const Mlir::Ssa& buffer, const Mlir::Extent& bytes,
                      const Mlir::Extents& extents, std::string_view element);

/// The MLIR type of an argument.
[[nodiscard]] std::string boundary_type(std::span<const std::int64_t> shape, DType dtype);

Mlir::TensorValue import_input(Mlir::Block& block, const Mlir::Ssa& argument,
                               const std::vector<std::int64_t>& shape, DType dtype);
Mlir::Ssa export_result(Mlir::Block& block, const Mlir::TensorValue& x);

}  // namespace Mln::Compiler
