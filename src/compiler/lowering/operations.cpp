#include "compiler/lowering/operations.hpp"

namespace Mln::Compiler {
namespace {

template <typename Family>
bool lower_as(FunctionState& function, const Sdk::Operation& operation) {
  const auto* member = dynamic_cast<const Family*>(&operation);
  if (member != nullptr) lower(function, *member);
  return member != nullptr;
}

template <typename... Families>
bool lower_as_any(FunctionState& function, const Sdk::Operation& operation) {
  return (lower_as<Families>(function, operation) || ...);
}

}  // namespace

void lower_operation(FunctionState& function, const Sdk::Operation& operation) {
  using namespace Sdk::Functional;
  for (const Sdk::Tensor& result : operation.results()) {
    const DType dtype = dtype_of(result);
    if (dtype == DType::BFloat16 || dtype == DType::Bool || bit_width(dtype) < 8) {
      refuse(operation, message("{} values are not supported", dtype));
    }
  }
  // Inputs are the function's arguments, and each user of a weight loads it in its own way.
  if (operation.kind() == "Input" || operation.kind() == "Const") return;
  function.block().locate(operation.path());
  if (!lower_as_any<Unary, Binary, Convert, AxisReduction, Contraction, Reshape, Gather,
                    DynamicSlice, GetDimensionSize, RmsNorm, Rotary, CachedAttention>(function,
                                                                                      operation)) {
    refuse(operation, "it is not one of the SDK's operations");
  }
}

DType compute_dtype(const Sdk::Operation& operation) {
  const DType dtype = dtype_of(operation.results().front());
  if (dtype == DType::Float16) refuse(operation, "f16 is only stored; Convert it to f32 first");
  return dtype;
}

}  // namespace Mln::Compiler
