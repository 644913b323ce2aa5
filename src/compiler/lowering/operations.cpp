#include "compiler/lowering/operations.hpp"

#include "compiler/lowering/families.hpp"
#include "compiler/lowering/structure.hpp"

namespace Mln::Compiler {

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
  if (!lower_as_any<Unary, Binary, Convert, AxisReduction>(function, operation) &&
      !lower_structural(function, operation)) {
    refuse(operation, "it is not one of the SDK's operations");
  }
}

}  // namespace Mln::Compiler
