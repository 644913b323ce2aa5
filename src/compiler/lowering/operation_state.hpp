#pragma once

#include <initializer_list>

#include "compiler/lowering/function_state.hpp"
#include "compiler/mlir/index.hpp"

namespace Mln::Compiler {

using Mlir::Extents;

inline constexpr std::string_view kPairsDiffer = "the paired extents differ";
inline constexpr std::string_view kExtentsDiffer = "the operands' extents differ";

/// One operation while it is lowered: its operands, and the checks that each call makes of their
/// dynamic extents. A check that fails names the operation.
class OperationState {
 public:
  OperationState(FunctionState& function, const Sdk::Operation& operation)
      : function_(&function), operation_(&operation) {}

  [[nodiscard]] const Sdk::Operation& operation() const { return *operation_; }
  [[nodiscard]] FunctionState& function() { return *function_; }
  [[nodiscard]] Mlir::Block& block() { return function_->block(); }
  [[nodiscard]] Mlir::PrimitiveCalls& primitives() { return function_->module().primitives(); }
  [[nodiscard]] Mlir::Index index(const Mlir::Extent& extent) { return {block(), extent}; }

  /// An operand in the operation's dtype.
  Mlir::TensorValue operand(std::size_t number);
  /// An operand in the dtype in which the operation's sums are added up.
  Mlir::TensorValue summand(std::size_t number);
  /// The extents of an operand whose elements are not needed.
  Extents extents(std::size_t number);
  /// The values of an operand that is an integer scalar or a static vector of integers.
  Mlir::Indices integers(std::size_t number);

  /// Each of `values` must be at most the next.
  void require_order(std::initializer_list<Mlir::Index> values, std::string_view reason);
  /// Returns the extent that the two have in common.
  Mlir::Extent require_equal(const Mlir::Extent& a, const Mlir::Extent& b, std::string_view reason);
  /// `x` must have `extents`, and is returned with just those.
  Mlir::TensorValue require_extents(const Mlir::TensorValue& x, Extents extents,
                                    std::string_view reason);
  /// A tensor that may be larger than the operands needs this before it is made: if its size
  /// wrapped around, it would get too small a buffer.
  void require_size(const Extents& extents);

  /// `extents` with their size checked, and static just where the result's shape is.
  Extents result_extents(Extents extents);
  /// Defines the result, from a value of any dtype.
  void define(const Mlir::TensorValue& value);

  /// `x` for a loop nest over `extents`, in which its axes are the loops `axes`. It repeats along
  /// those that have the static extent 1, and the others must be equal.
  Mlir::LoopOperand repeating(const Mlir::TensorValue& x, const std::vector<std::int64_t>& axes,
                              const Extents& extents, std::string_view reason);

 private:
  /// Fails the call unless `condition` holds.
  void check(const Mlir::Ssa& condition, std::string_view reason);
  Extents as_declared(Extents extents);
  Mlir::Indices integers_of(const Sdk::Tensor& x);

  FunctionState* function_;
  const Sdk::Operation* operation_;
};

}  // namespace Mln::Compiler
