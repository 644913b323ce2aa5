#include "compiler/lowering/barriers.hpp"

namespace Mln::Compiler {
namespace {

/// Nothing folds into an input or a kernel's cache, which a barrier would only make IREE copy. A
/// weight gets its barrier where it is loaded.
bool can_fold(const Sdk::Tensor& x) {
  return !is_source(*x.def) && x.def->kind() != "CachedAttention";
}

}  // namespace

Barriers::Barriers(std::span<const Sdk::Operation* const> operations, const Policies& policies) {
  for (const Sdk::Operation* user : operations) {
    const std::string& inside = policies.at(user->path()).barrier;
    for (const Sdk::Tensor& x : user->operands()) {
      if (can_fold(x) && policies.at(x.def->path()).barrier != inside) {
        crossing_[x.def.get()][x.result] = x;
      }
    }
  }
}

void Barriers::apply(FunctionState& function, const Sdk::Operation& operation) const {
  const auto found = crossing_.find(&operation);
  if (found == crossing_.end()) return;
  for (const auto& [result, x] : found->second) {
    if (function.is_integer(x)) continue;
    function.define(operation, Mlir::barrier(function.block(), function.tensor(x)), result);
  }
}

}  // namespace Mln::Compiler
