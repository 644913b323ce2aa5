#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include <mln/sdk/functional/source.hpp>

#include "compiler/lowering/module_state.hpp"
#include "compiler/mlir/tensors.hpp"

namespace Mln::Compiler {

/// The dtype of a value to the operations that use it. An open one is f32. A policy changes only
/// how an f32 is held between operations.
[[nodiscard]] inline DType dtype_of(const Sdk::Tensor& x) {
  return x.dtype.value_or(DType::Float32);
}

/// That of the first result, in which most operations also take their operands.
[[nodiscard]] inline DType result_dtype(const Sdk::Operation& operation) {
  return dtype_of(operation.results().front());
}

/// The dtype in which sums of `dtype` are added up.
[[nodiscard]] inline DType accumulation_dtype(DType dtype) {
  return is_floating_point(dtype) ? DType::Float32 : dtype;
}

/// The operation of `x` if it is a weight, and else null.
[[nodiscard]] const Sdk::Functional::Const* as_constant(const Sdk::Tensor& x);

/// Throws E2020: `operation` is valid, but the Compiler cannot lower it as it is.
[[noreturn]] void refuse(const Sdk::Operation& operation, std::string_view reason);

/// The MLIR function that is being written, and the MLIR value of each graph value so far.
///
/// An `Int32` scalar is kept as a plain integer where it can be. The VM computes with those, so a
/// position or a size reaches a dispatch without a read-back from the device.
class FunctionState {
 public:
  /// `random_keys` counts for `new_random_key`. Both must outlive this object.
  FunctionState(ModuleState& module, std::int64_t& random_keys)
      : module_(&module), block_("v", module.target()), random_keys_(&random_keys) {}

  [[nodiscard]] Mlir::Block& block() { return block_; }
  [[nodiscard]] ModuleState& module() { return *module_; }

  /// The same values, with an empty block for a region inside this one.
  [[nodiscard]] FunctionState nested() const;

  /// A float `value` is converted to the result's dtype, so a sum may be given as it was added up.
  void define(const Sdk::Operation& operation, Mlir::TensorValue value, std::size_t result = 0);
  void define_integer(const Sdk::Operation& operation, Mlir::Ssa value);
  /// Rounds the first result of `operation`, which is defined, and holds it as a `dtype`.
  void hold(const Sdk::Operation& operation, DType dtype);

  void mark_argument(const Sdk::Tensor& x) { arguments_.insert(x.def.get()); }
  /// Whether `x` is computed here by an operation of `kind`, so that its operands are at hand too.
  [[nodiscard]] bool computes(const Sdk::Tensor& x, std::string_view kind) const {
    return x.def->kind() == kind && !arguments_.contains(x.def.get());
  }

  /// `x` as a tensor. A weight is loaded only here, since a primitive may want it packed instead.
  Mlir::TensorValue tensor(const Sdk::Tensor& x) { return tensor(x, dtype_of(x)); }
  /// Converted to `dtype`, if that is not what it has.
  Mlir::TensorValue tensor(const Sdk::Tensor& x, DType dtype);
  /// The same, but as `x` was before `hold` rounded it.
  Mlir::TensorValue unrounded_tensor(const Sdk::Tensor& x, DType dtype);

  /// Whether `x` is a scalar whose `integer` costs no read-back.
  [[nodiscard]] bool is_integer(const Sdk::Tensor& x) const;
  /// The scalar `x`, as an `i32`.
  Mlir::Ssa integer(const Sdk::Tensor& x);

  std::vector<Mlir::TensorValue> call(Mlir::PrimitiveCall primitive) {
    if (module_->target() == Target::Cpu) {
      primitive.name = module_->placement().kernel_name(primitive.name, block_.graph_path());
    }
    return module_->primitives().emit(block_, primitive);
  }

  /// A number that no other `Rng` of this specialization has.
  std::int64_t new_random_key() { return (*random_keys_)++; }

 private:
  ModuleState* module_;
  Mlir::Block block_;
  std::map<std::pair<const Sdk::Operation*, std::size_t>, Mlir::TensorValue> tensors_;
  std::map<const Sdk::Operation*, Mlir::TensorValue> unrounded_;
  std::map<const Sdk::Operation*, Mlir::Ssa> integers_;
  std::set<const Sdk::Operation*> arguments_;
  std::int64_t* random_keys_;
};

}  // namespace Mln::Compiler
