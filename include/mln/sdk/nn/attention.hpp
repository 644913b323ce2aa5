#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// Multi-head self-attention, with the children `q_proj`, `k_proj`, `v_proj` and `o_proj`.
class Attention : public Module {
 public:
  struct Options {
    std::int64_t width;
    std::int64_t heads;
    /// Fewer than `heads` for grouped queries.
    std::int64_t kv_heads = heads;
    std::int64_t head_size = heads > 0 ? width / heads : 0;
    bool bias = true;
    /// Whether a row attends only to itself and those before it.
    bool causal = false;
  };
  explicit Attention(const Options& options);

  /// `x` is `[.., rows, width]`.
  Tensor forward(const Tensor& x, Source at = {});
  /// `mask` broadcasts to `[.., heads, rows, rows]`. It is added to the scores, or if it is `Bool`
  /// says which pairs attend.
  Tensor forward(const Tensor& x, const Tensor& mask, Source at = {});

 private:
  Options options_;
};

}  // namespace Mln::Sdk::Nn
