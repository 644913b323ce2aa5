#pragma once

#include <mln/sdk/nn/pool2d.hpp>

namespace Mln::Sdk::Nn {

/// PyTorch's `AvgPool2d` with a square window.
class AveragePool2D : public Pool2D {
 public:
  using Pool2D::Pool2D;

  Tensor forward(const Tensor& x, Source at = {});
};

}  // namespace Mln::Sdk::Nn
