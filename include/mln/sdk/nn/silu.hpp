#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// `x * logistic(x)`.
class SiLU : public Module {
 public:
  Tensor forward(const Tensor& x);
};

}  // namespace Mln::Sdk::Nn
