#pragma once

#include <mln/sdk/functional/recurrence.hpp>

namespace Mln::Sdk::Functional {

/// Mamba's convolution of each channel over time, with no bias and no activation.
///
/// `x` is `[rows, channels]`, `kernel` is `[channels, taps]`, and `state` is `[taps - 1,
/// channels]`: the rows before `x`, oldest first, or zeros. The last tap weighs the current row.
/// The output is shaped as `x`.
struct CausalConv1D final : Recurrence {
  CausalConv1D(const Tensor& x, const Tensor& kernel, const Tensor& state)
      : Recurrence("CausalConv1D", {x, kernel, state}) {}

 private:
  [[nodiscard]] const Tensor& like_output() const override { return operands()[0]; }
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
