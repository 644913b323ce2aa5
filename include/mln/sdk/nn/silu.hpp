#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// `x * sigmoid(x)`.
class SiLU : public Module {
 public:
  Tensor forward(const Tensor& x, Source at = {});
};

}  // namespace Mln::Sdk::Nn
