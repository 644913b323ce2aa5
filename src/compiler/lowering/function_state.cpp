#include "compiler/lowering/function_state.hpp"

#include <mln/sdk/functional/generators.hpp>

#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Functional::Const;
using Sdk::Functional::Literal;

constexpr Error kCannotLower{2020, "cannot compile this {}: {}"};

/// The value of every element, if `x` is an open constant that has only been given another shape.
std::optional<double> uniform_value(const Sdk::Tensor& x) {
  if (x.dtype) return std::nullopt;
  if (const Const* source = as_constant(x)) return source->weight.value;
  const std::string_view kind = x.def->kind();
  if (!kind.ends_with("Broadcast") && !kind.ends_with("Reshape")) return std::nullopt;
  return uniform_value(x.def->operands()[0]);
}

}  // namespace

const Const* as_constant(const Sdk::Tensor& x) {
  return x.def->kind() == "Const" ? static_cast<const Const*>(x.def.get()) : nullptr;
}

void refuse(const Sdk::Operation& operation, std::string_view reason) {
  raise(diagnostic(kCannotLower, operation.kind(), reason).with_location(operation.place()));
}

FunctionState FunctionState::nested() const {
  FunctionState inner = *this;
  inner.block_ = block_.nested();
  return inner;
}

void FunctionState::define(const Sdk::Operation& operation, Mlir::TensorValue value,
                           std::size_t result) {
  if (is_floating_point(value.type.dtype)) {
    value = Mlir::convert(block_, value, dtype_of(operation.results().at(result)));
  }
  tensors_[{&operation, result}] = std::move(value);
}

void FunctionState::define_integer(const Sdk::Operation& operation, Mlir::Ssa value) {
  integers_[&operation] = std::move(value);
}

void FunctionState::hold(const Sdk::Operation& operation, DType dtype) {
  Mlir::TensorValue& held = tensors_.at({&operation, 0});
  unrounded_[&operation] = held;
  held = Mlir::convert(block_, held, dtype);
}

Mlir::TensorValue FunctionState::tensor(const Sdk::Tensor& x, DType dtype) {
  if (const Const* source = as_constant(x)) {
    return Mlir::convert(block_, weight_tensor(*this, *source, source->dtype.value_or(dtype)),
                         dtype);
  }
  if (const auto* table = dynamic_cast<const Literal*>(x.def.get())) {
    const Mlir::TensorType type{{x.shape.begin(), x.shape.end()}, table->dtype.value_or(dtype)};
    return Mlir::convert(block_, Mlir::numbers(block_, table->values, type), dtype);
  }
  if (const auto found = integers_.find(x.def.get()); found != integers_.end()) {
    const Mlir::Ssa boxed =
        block_.emit("tensor<i32>", "tensor.from_elements {} : tensor<i32>", found->second);
    return Mlir::convert(block_, {boxed, {{}, DType::Int32}}, dtype);
  }
  const Mlir::TensorValue& held = tensors_.at({x.def.get(), x.result});
  // By way of the f32 that it is held in, a large integer would lose its low bits.
  if (const auto value = uniform_value(x); value && dtype != held.type.dtype) {
    return Mlir::fill(block_, {held.type.extents, dtype}, Mlir::number(block_, *value, dtype));
  }
  return Mlir::convert(block_, held, dtype);
}

Mlir::TensorValue FunctionState::unrounded_tensor(const Sdk::Tensor& x, DType dtype) {
  const auto found = unrounded_.find(x.def.get());
  if (found == unrounded_.end() || x.result != 0) return tensor(x, dtype);
  return Mlir::convert(block_, found->second, dtype);
}

bool FunctionState::is_integer(const Sdk::Tensor& x) const {
  const Const* source = as_constant(x);
  if (source == nullptr) return integers_.contains(x.def.get());
  return x.shape.empty() && source->weight.value && x.dtype.value_or(DType::Int32) == DType::Int32;
}

Mlir::Ssa FunctionState::integer(const Sdk::Tensor& x) {
  if (!is_integer(x)) {
    return block_.emit("i32", "tensor.extract {}[] : tensor<i32>", tensor(x, DType::Int32).ssa);
  }
  const Const* source = as_constant(x);
  if (source == nullptr) return integers_.at(x.def.get());
  return Mlir::number(block_, *source->weight.value, DType::Int32);
}

}  // namespace Mln::Compiler
