#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

class ReLU : public Module {
 public:
  Tensor forward(const Tensor& x, Source at = {});
};

}  // namespace Mln::Sdk::Nn
