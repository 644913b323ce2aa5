#include "compiler/lowering/chains.hpp"

#include "compiler/lowering/operation_state.hpp"

namespace Mln::Compiler {
namespace {

using Sdk::Operation;

std::optional<Chains::Chain> started_by(const Operation& operation, const ModuleState& module) {
  if (const auto* convolution = dynamic_cast<const Sdk::Functional::Conv2D*>(&operation)) {
    if (runs_on_kernel(*convolution)) return ConvolutionChain{convolution};
  }
  // An external driver takes over plain products only.
  if (const auto* product = dynamic_cast<const Sdk::Functional::Contraction*>(&operation);
      product != nullptr &&
      (module.target() != Target::Cpu || !module.placement().may_use_driver())) {
    if (const auto weight = kernel_weight(module, *product)) return ProductChain{product, *weight};
  }
  return std::nullopt;
}

}  // namespace

Chains::Chains(const Trace& trace, const ModuleState& module) {
  const Policies& policies = module.policies();
  std::map<const Operation*, std::size_t> uses;
  for (const Sdk::Tensor& x : trace.results) ++uses[x.def.get()];
  for (const Operation* operation : trace.operations) {
    for (const Sdk::Tensor& x : operation->operands()) ++uses[x.def.get()];
  }
  for (const Operation* operation : trace.operations) {
    if (result_dtype(*operation) != DType::Float32 ||
        policies.dtype(operation->path()) != DType::Float32) {
      continue;
    }
    std::optional<Chain> chain = started_by(*operation, module);
    for (std::size_t side = 0; !chain && side < operation->operands().size(); ++side) {
      const Operation* last = operation->operands()[side].def.get();
      if (!by_last_.contains(last) || uses[last] != 1 ||
          policies.at(last->path()).barrier != policies.at(operation->path()).barrier) {
        continue;
      }
      std::visit([&](const auto& shorter) { chain = extended(shorter, *operation, side); },
                 by_last_.at(last));
      if (chain) by_last_.erase(last);
    }
    if (!chain) continue;
    by_last_.emplace(operation, std::move(*chain));
    members_.insert(operation);
  }
}

bool Chains::lower(FunctionState& function, const Operation& operation) const {
  if (const auto found = by_last_.find(&operation); found != by_last_.end()) {
    const Chain& chain = found->second;
    std::visit([&](const auto& each) { function.block().locate(each.first->path()); }, chain);
    const auto* product = std::get_if<ProductChain>(&chain);
    OperationState(function, operation)
        .define(product != nullptr
                    ? multiply_on_kernel(function, *product)
                    : convolve_on_kernel(function, std::get<ConvolutionChain>(chain)));
  }
  return members_.contains(&operation);
}

}  // namespace Mln::Compiler
