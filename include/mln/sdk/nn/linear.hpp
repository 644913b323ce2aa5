#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// `x * transpose(weight) + bias` over the last axis, with the parameters `weight` and `bias`.
class Linear : public Module {
 public:
  /// `weight` is `[out, in]` and `bias` is `[out]`. `Weight{}` means no bias.
  explicit Linear(Weight weight, Weight bias = {});
  Linear(std::int64_t in, std::int64_t out, bool bias = true);

  Tensor forward(const Tensor& x, Source at = {});
};

}  // namespace Mln::Sdk::Nn
