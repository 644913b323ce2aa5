#pragma once

#include <mln/sdk/functional/recurrence.hpp>

namespace Mln::Sdk::Functional {

/// The linear attention of Gated Delta Networks, as Qwen3-Next has it.
///
/// `q` and `k` are `[rows, key_heads, key_size]`, `v` is `[rows, heads, size]`, `decay` and `beta`
/// are `[rows, heads]`, and `state` is `[heads, key_size, size]`. Neighbouring heads share a key
/// head. Each head of `q` and `k` is divided by `sqrt(sum of squares + eps)`. Then, row by row:
///
///     S = exp(decay) S
///     S = S + k (beta (v - S^T k))^T
///     output = S^T q / sqrt(key_size)
///
/// The output is shaped as `v`.
struct GatedDeltaRule final : Recurrence {
  GatedDeltaRule(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& decay,
                 const Tensor& beta, const Tensor& state, double eps = 1e-6)
      : Recurrence("GatedDeltaRule", {q, k, v, decay, beta, state}), epsilon(eps) {}
  double epsilon;

 private:
  [[nodiscard]] const Tensor& like_output() const override { return operands()[2]; }
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
