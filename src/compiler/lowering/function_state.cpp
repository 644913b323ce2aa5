#include "compiler/lowering/function_state.hpp"

#include "compiler/lowering/weights.hpp"
#include "compiler/mlir/arithmetic.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Functional::Const;

constexpr Error kCannotLower{2020, "cannot compile this {}: {}"};

std::string failure_text(const Sdk::Operation& operation, std::string_view reason) {
  return message("{} at `{}`: {}", operation.kind(), operation.path(), reason);
}

}  // namespace

const Const* as_constant(const Sdk::Tensor& x) {
  return x.def->kind() == "Const" ? static_cast<const Const*>(x.def.get()) : nullptr;
}

void refuse(const Sdk::Operation& operation, std::string_view reason) {
  raise(diagnostic(kCannotLower, operation.kind(), reason).with_location(operation.place()));
}

DType FunctionState::compute_dtype(const Sdk::Operation& operation) const {
  const DType dtype = dtype_of(operation.results().front());
  if (dtype == DType::Float16) refuse(operation, "f16 is only stored; Convert it to f32 first");
  return dtype;
}

void FunctionState::define(const Sdk::Operation& operation, Mlir::TensorValue value,
                           std::size_t result) {
  tensors_[{&operation, result}] = std::move(value);
}

void FunctionState::define_integer(const Sdk::Operation& operation, Mlir::Ssa value) {
  integers_[&operation] = std::move(value);
}

Mlir::TensorValue FunctionState::tensor(const Sdk::Tensor& x, DType dtype) {
  if (const Const* source = as_constant(x)) {
    return Mlir::convert(block_, weight_tensor(*this, *source, source->dtype.value_or(dtype)),
                         dtype);
  }
  if (const auto found = integers_.find(x.def.get()); found != integers_.end()) {
    const Mlir::Ssa boxed =
        block_.emit("tensor<i32>", "tensor.from_elements {} : tensor<i32>", found->second);
    return Mlir::convert(block_, {boxed, {{}, DType::Int32}}, dtype);
  }
  return Mlir::convert(block_, tensors_.at({x.def.get(), x.result}), dtype);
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

void FunctionState::check(const Sdk::Operation& operation, const Mlir::Ssa& condition,
                          std::string_view reason) {
  Mlir::check(block_, condition, failure_text(operation, reason));
}

void FunctionState::check_equal(const Sdk::Operation& operation, const Mlir::Extent& a,
                                const Mlir::Extent& b, std::string_view reason) {
  Mlir::check_equal(block_, a, b, failure_text(operation, reason));
}

}  // namespace Mln::Compiler
