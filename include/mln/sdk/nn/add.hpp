#pragma once

#include <mln/sdk/nn/fold.hpp>

namespace Mln::Sdk::Nn {

/// `forward(a, b, c)` is `a + b + c`.
class Add : public Fold {
  [[nodiscard]] Tensor combine(const Tensor& a, const Tensor& b) const override;
};

}  // namespace Mln::Sdk::Nn
