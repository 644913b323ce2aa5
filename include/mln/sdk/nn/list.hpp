#pragma once

#include <iterator>
#include <string>
#include <utility>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// Children of one type, named `0`, `1` and so on, as in PyTorch's `ModuleList`.
template <typename M>
class List : public Module {
 public:
  template <typename... Args>
  M* append(Args&&... arguments) {
    return modules.insert<M>(std::to_string(std::distance(modules.begin(), modules.end())),
                             std::forward<Args>(arguments)...);
  }

  /// Passes `x` through each in turn. All of them get `shared` besides.
  template <typename... Shared>
  Tensor forward(Tensor x, Shared&&... shared) {
    for (const auto& [number, child] : modules) x = modules.forward<M>(number, x, shared...);
    return x;
  }
};

}  // namespace Mln::Sdk::Nn
