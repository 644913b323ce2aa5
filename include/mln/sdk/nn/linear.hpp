#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// `x * transpose(weight) + bias` over the last axis, with the parameters `weight` and `bias`.
class Linear : public Module {
 public:
  /// `weight` is `[out, in]` and `bias` is `[out]`. `Weight{}` means no bias.
  explicit Linear(Weight weight, Weight bias = {});

  Tensor forward(const Tensor& x);
};

}  // namespace Mln::Sdk::Nn
