#pragma once

#include <concepts>
#include <span>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// Combines any number of tensors from left to right, with broadcasting.
class Fold : public Module {
 public:
  Tensor forward(std::span<const Tensor> terms, Source at = {});

  template <std::same_as<Tensor>... Rest>
  Tensor forward(const Located<Tensor>& first, const Rest&... rest) {
    return forward(std::vector{first.value, rest...}, first.where);
  }

 private:
  [[nodiscard]] virtual Tensor combine(const Tensor& a, const Tensor& b) const = 0;
};

}  // namespace Mln::Sdk::Nn
