#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

class GELU : public Module {
 public:
  enum class Approximation { None, Tanh };
  explicit GELU(Approximation approximation = Approximation::None)
      : approximation_(approximation) {}

  Tensor forward(const Tensor& x, Source at = {});

 private:
  Approximation approximation_;
};

}  // namespace Mln::Sdk::Nn
