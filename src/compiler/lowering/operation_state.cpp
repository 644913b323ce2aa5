#include "compiler/lowering/operation_state.hpp"

#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {

using namespace Mlir;

TensorValue OperationState::operand(std::size_t number) {
  return function_->tensor(operation_->operands()[number], result_dtype(*operation_));
}

TensorValue OperationState::summand(std::size_t number) {
  const TensorValue x = operand(number);
  return convert(block(), x, accumulation_dtype(x.type.dtype));
}

Extents OperationState::extents(std::size_t number) {
  const Sdk::Tensor& x = operation_->operands()[number];
  // A weight is static, and so is not loaded for its shape.
  return Sdk::is_static(x.shape) ? Extents(x.shape.begin(), x.shape.end())
                                 : function_->tensor(x).type.extents;
}

Indices OperationState::integers(std::size_t number) {
  return integers_of(operation_->operands()[number]);
}

Indices OperationState::integers_of(const Sdk::Tensor& x) {
  const auto as_index = [&](const Ssa& value) {
    return index(block().cast("arith.index_cast", value, "index"));
  };
  if (function_->is_integer(x)) return {as_index(function_->integer(x))};
  // A vector that was put together from the VM's integers needs no read-back either.
  const std::vector<Sdk::Tensor>& parts = x.def->operands();
  const bool is_int32 = x.dtype == DType::Int32;
  if (is_int32 && function_->computes(x, "Reshape") && parts[0].shape.empty())
    return integers_of(parts[0]);
  if (is_int32 && function_->computes(x, "Concatenate")) {
    const Indices first = integers_of(parts[0]);
    return Sdk::joined(first, integers_of(parts[1]));
  }

  const TensorValue stored = function_->tensor(x, is_int32 ? DType::Int32 : DType::Int64);
  Indices values;
  for (std::int64_t i = 0; i < Sdk::extent_product(x.shape); ++i) {
    Ssa value = element_at(block(), stored, Indices(x.shape.size(), i));
    if (x.dtype == DType::UInt64) {
      value = block().apply("arith.minui", {value, block().integer(INT64_MAX, "i64")});
    }
    values.push_back(as_index(value));
  }
  return values;
}

void OperationState::check(const Ssa& condition, std::string_view reason) {
  const std::string text =
      message("{} at `{}`: {}", operation_->kind(), operation_->path(), reason);
  block().statement("cf.assert {}, {}", condition, Mlir::quoted(text));
}

void OperationState::require_order(std::initializer_list<Index> values, std::string_view reason) {
  for (const Index* low = values.begin(); low + 1 < values.end(); ++low) {
    const Index& high = low[1];
    if (low->is_known() && high.is_known()) {
      if (low->known() > high.known()) refuse(*operation_, reason);
    } else if (low->string() != high.string()) {
      const Ssa first = low->value(block());
      check(block().compare("sle", first, high.value(block())), reason);
    }
  }
}

Extent OperationState::require_equal(const Extent& a, const Extent& b, std::string_view reason) {
  if (a == b) return a;
  if (!a.is_dynamic() && !b.is_dynamic()) refuse(*operation_, reason);
  const Ssa first = a.index(block());
  check(block().compare("eq", first, b.index(block())), reason);
  return b.is_dynamic() ? a : b;
}

TensorValue OperationState::require_extents(const TensorValue& x, Extents extents,
                                            std::string_view reason) {
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    require_equal(x.type.extents[axis], extents[axis], reason);
  }
  return reshape(block(), x, std::move(extents));
}

void OperationState::require_size(const Extents& extents) {
  Index room = Sdk::kMostElements;
  for (const Extent& extent : extents) {
    require_order({0, index(extent)}, "an extent is negative");
    require_order({index(extent), room}, "the result is too large");
    room = room / max(index(extent), 1);
  }
}

Extents OperationState::as_declared(Extents extents) {
  const Sdk::Shape& shape = operation_->results().front().shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    extents[axis] = shape[axis] == Sdk::Tensor::Dynamic
                        ? extents[axis].index(block())
                        : require_equal(extents[axis], shape[axis],
                                        message("the result does not have the shape {}", shape));
  }
  return extents;
}

Extents OperationState::result_extents(Extents extents) {
  extents = as_declared(std::move(extents));
  require_size(extents);
  return extents;
}

void OperationState::define(const TensorValue& value) {
  const TensorValue result = convert(block(), value, result_dtype(*operation_));
  function_->define(*operation_, reshape(block(), result, as_declared(result.type.extents)));
}

LoopOperand OperationState::repeating(const TensorValue& x, const std::vector<std::int64_t>& axes,
                                      const Extents& extents, std::string_view reason) {
  Extents kept;
  std::vector<std::int64_t> loops;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Extent& wanted = extents[axes[axis]];
    if (x.type.extents[axis].size == 1 && wanted.size != 1) continue;
    require_equal(x.type.extents[axis], wanted, reason);
    // A reshape from one dynamic extent to an equal one would only keep IREE from fusing.
    const bool both_dynamic = wanted.is_dynamic() && x.type.extents[axis].is_dynamic();
    kept.push_back(both_dynamic ? x.type.extents[axis] : wanted);
    loops.push_back(axes[axis]);
  }
  return {reshape(block(), x, kept), loops};
}

}  // namespace Mln::Compiler
