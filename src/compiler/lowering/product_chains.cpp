#include "compiler/lowering/product_chains.hpp"

#include "compiler/lowering/operation_state.hpp"
#include "compiler/lowering/weights.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {

using namespace Mlir;

std::optional<StoredWeight> kernel_weight(const ModuleState& module,
                                          const Sdk::Functional::Contraction& operation) {
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const std::vector<std::int64_t> last_axis{std::ssize(operands[0].shape) - 1};
  if (operation.loops() != operation.paired_loops() || result_dtype(operation) != DType::Float32 ||
      !operation.a_axes.batch.empty() || operation.a_axes.contract != last_axis) {
    return std::nullopt;
  }
  return packed_matrix(module, operands[1], operation.b_axes.contract[0] == 0);
}

std::optional<ProductChain> extended(ProductChain chain, const Sdk::Operation& user,
                                     std::size_t side) {
  if (chain.residual) return std::nullopt;
  if (user.kind() == "Gelu" && !chain.has_gelu) {
    chain.has_gelu = true;
    return chain;
  }
  if (user.kind() != "Add") return std::nullopt;
  const Sdk::Tensor& other = user.operands()[1 - side];
  if (chain.bias == nullptr && !chain.has_gelu && side == 0 &&
      other.shape == Sdk::Shape{chain.weight.outputs()}) {
    chain.bias = &other;
    return chain;
  }
  chain.residual = {&user, side};
  return other.shape == user.operands()[side].shape ? std::optional(chain) : std::nullopt;
}

TensorValue multiply_on_kernel(FunctionState& function, const ProductChain& chain) {
  const StoredWeight& weight = chain.weight;
  TensorValue x = function.tensor(chain.first->operands()[0]);
  OperationState(function, *chain.first)
      .require_equal(x.type.extents.back(), weight.inputs(), kPairsDiffer);
  const Extents leading(x.type.extents.begin(), x.type.extents.end() - 1);
  const Extents result = Sdk::joined<Extent>(leading, {weight.outputs()});
  const Extent rows = product(function.block(), leading);
  // A GPU has the arithmetic to spare for f32 activations.
  if (weight.panels->is_quantized() && function.module().target() == Target::Cpu) {
    // Products that share `x` share this call too, since a block writes each operation once.
    const std::int64_t row_bytes = weight.panels->activation_row_bytes(weight.inputs());
    x = function.call({.name = message("mln_quantize_{}", weight.panels->name),
                       .inputs = {x},
                       .output = TensorType{{rows, row_bytes}, DType::UInt8},
                       .rows = rows,
                       .scalars = {weight.inputs()},
                       .tiling = M::Kernels::row_tiling(weight.inputs())})[0];
  }
  PrimitiveCall call{.name = message("mln_matmul_{}", weight.panels->name),
                     .inputs = {x, function.module().load(function.block(), weight)},
                     .output = TensorType{result},
                     .rows = rows,
                     .scalars = {weight.outputs(), weight.inputs()},
                     .tiling = M::Kernels::matmul_tiling(weight.outputs(), weight.inputs())};
  if (chain.bias == nullptr && !chain.has_gelu && !chain.residual) return function.call(call)[0];

  call.name = message("mln_linear_{}", weight.panels->name);
  // For what is left out, any tensor stands in.
  call.inputs.push_back(chain.bias == nullptr ? x : function.tensor(*chain.bias, DType::Float32));
  call.inputs.push_back(chain.residual ? chain.residual->addend(function, result) : x);
  for (const bool flag : {chain.bias != nullptr, chain.has_gelu, chain.residual.has_value()}) {
    call.scalars.emplace_back(flag ? 1 : 0);
  }
  return function.call(call)[0];
}

}  // namespace Mln::Compiler
