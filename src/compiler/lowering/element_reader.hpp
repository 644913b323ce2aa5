#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "compiler/lowering/function_state.hpp"
#include "compiler/mlir/index.hpp"

namespace Mln::Compiler {

/// Whether `source` is a weight whose values a codec's `decode` gives.
[[nodiscard]] bool is_decoded(const ModuleState& module, const Sdk::Functional::Const& source);

/// Computes single elements of a decoded weight inside the loop that uses them.
///
/// On the CPU, IREE does not fuse a decoding into a product or a look-up: it writes the whole f32
/// weight on each call. So the decoding's operations are inlined here, from the last to the first.
/// One that has no formula for an element is computed whole before the loop, and read.
class ElementReader {
 public:
  /// `body` is that of a loop in the block of `function`.
  ElementReader(FunctionState& function, Mlir::Block& body) : function_(function), body_(body) {}

  /// The places of the loops `loops`.
  [[nodiscard]] Mlir::Indices loop_places(const std::vector<std::int64_t>& loops);
  /// The element of `x` at `place`, as a `dtype`. `x` must not depend on the graph's inputs.
  Mlir::Ssa read(const Sdk::Tensor& x, const Mlir::Indices& place, DType dtype);
  /// Likewise, but `open` counts only if `source` has no dtype of its own.
  Mlir::Ssa read_constant(const Sdk::Functional::Const& source, const Mlir::Indices& place,
                          DType open);

 private:
  /// As `x`'s own dtype, or as `open` if it has none. Empty if its operation has no formula.
  std::optional<Mlir::Ssa> read_inline(const Sdk::Tensor& x, const Mlir::Indices& place,
                                       DType open);
  Mlir::Ssa read_bitcast(const Sdk::Tensor& x, Mlir::Indices place);

  FunctionState& function_;
  Mlir::Block& body_;
  /// Without it, the work would double with each value that is used twice.
  std::map<std::tuple<const Sdk::Operation*, std::size_t, DType, std::string>, Mlir::Ssa> known_;
};

}  // namespace Mln::Compiler
