#include "compiler/lowering/function_state.hpp"

#include <algorithm>

#include "compiler/mlir/arithmetic.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Functional::Const;

constexpr Error kCannotLower{2020, "cannot compile this {}: {}"};

const Const* as_constant(const Sdk::Tensor& x) {
  return x.def->kind() == "Const" ? static_cast<const Const*>(x.def.get()) : nullptr;
}

StoredWeight dense_weight(const Const& source) {
  const Sdk::Weight& weight = source.weight;
  std::vector keys{weight.name.empty() ? source.path() : weight.name};
  keys.insert(keys.end(), weight.alternatives.begin(), weight.alternatives.end());
  return {keys, weight.shape, source.path()};
}

std::string failure_text(const Sdk::Operation& operation, std::string_view reason) {
  return message("{} at `{}`: {}", operation.kind(), operation.path(), reason);
}

}  // namespace

void refuse(const Sdk::Operation& operation, std::string_view reason) {
  raise(diagnostic(kCannotLower, operation.kind(), reason).with_location(operation.path()));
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
    return Mlir::convert(block_, constant(*source, source->dtype.value_or(dtype)), dtype);
  }
  if (const auto found = integers_.find(x.def.get()); found != integers_.end()) {
    const Mlir::Ssa boxed =
        block_.emit("tensor<i32>", "tensor.from_elements {} : tensor<i32>", found->second);
    return Mlir::convert(block_, {boxed, {{}, DType::Int32}}, dtype);
  }
  return Mlir::convert(block_, tensors_.at({x.def.get(), x.result}), dtype);
}

Mlir::TensorValue FunctionState::constant(const Const& source, DType dtype) {
  const Sdk::Weight& weight = source.weight;
  if (weight.value || std::ranges::count(weight.shape, 0) != 0) {
    return Mlir::fill(block_, {{weight.shape.begin(), weight.shape.end()}, dtype},
                      Mlir::number(block_, weight.value.value_or(0), dtype));
  }
  return Mlir::convert(block_, load(dense_weight(source)), dtype);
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

std::optional<StoredWeight> FunctionState::packed_matrix(const Sdk::Tensor& x,
                                                         bool transposed) const {
  const Const* source = as_constant(x);
  if (source == nullptr || source->weight.value || dtype_of(x) != DType::Float32 ||
      x.shape.size() != 2 || std::ranges::count(x.shape, 0) != 0) {
    return std::nullopt;
  }
  StoredWeight weight = dense_weight(*source);
  weight.codec = source->quantize ? &module_->policies().codec(source->path()) : find_codec("f32");
  weight.transposed = transposed;
  return weight;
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
