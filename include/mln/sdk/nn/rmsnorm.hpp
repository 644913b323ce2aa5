#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// `x / sqrt(mean(x^2) + epsilon) * weight`, over the last axis.
class RMSNorm : public Module {
 public:
  explicit RMSNorm(std::int64_t width, double epsilon = 1e-6);

  Tensor forward(const Tensor& x, Source at = {});

 private:
  double epsilon_;
};

}  // namespace Mln::Sdk::Nn
