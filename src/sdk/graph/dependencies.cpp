#include "sdk/graph/dependencies.hpp"

#include <set>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk {

std::vector<const Operation*> operations_between(std::span<const Tensor> given,
                                                 std::span<const Tensor> results) {
  std::set<const Operation*> seen;
  for (const Tensor& x : given) seen.insert(x.def.get());

  // An explicit stack, because a deep model makes a long chain.
  std::vector<std::pair<const Operation*, std::size_t>> stack;
  const auto visit = [&](const Tensor& x) {
    if (seen.insert(x.def.get()).second) stack.emplace_back(x.def.get(), 0);
  };
  std::vector<const Operation*> order;
  for (const Tensor& result : results) {
    for (visit(result); !stack.empty();) {
      auto& [operation, next] = stack.back();
      if (next < operation->operands().size()) {
        visit(operation->operands()[next++]);
      } else {
        order.push_back(operation);
        stack.pop_back();
      }
    }
  }
  return order;
}

}  // namespace Mln::Sdk
