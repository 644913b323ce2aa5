// The modules that work on the rows of a sequence together.

#include <cmath>
#include <limits>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>

#include "sdk/graph/math/call.hpp"

namespace Mln::Sdk::Nn {
namespace {

Tensor additive(const Tensor& mask) {
  return mask.dtype == DType::Bool ? where(mask, 0, -std::numeric_limits<double>::infinity())
                                   : mask;
}

Tensor causal_mask(const Tensor& x) {
  const Tensor rows = positions(x, -2);
  return additive(unsqueeze(rows, 1) >= rows);
}

}  // namespace

RotaryEmbedding::RotaryEmbedding(std::int64_t size, double base) {
  for (std::int64_t i = 0; i + 1 < size; i += 2) {
    // In f32, as Transformers does: a long context magnifies the last bit.
    const float exponent = static_cast<float>(i) / static_cast<float>(size);
    frequencies_.push_back(1 / std::pow(static_cast<float>(base), exponent));
  }
}

RotaryEmbedding::RotaryEmbedding(std::vector<float> frequencies)
    : frequencies_(std::move(frequencies)) {}

Tensor RotaryEmbedding::forward(const Tensor& x, Source at) {
  const Scope scope(operations, at);
  return forward(x, full({}, 0, DType::Int32));
}

Tensor RotaryEmbedding::forward(const Tensor& x, const Tensor& position, Source at) {
  const Scope scope(operations, at);
  return operations.insert<Functional::Rotary>(x, position, frequencies_);
}

Attention::Attention(const Options& options) : options_(options) {
  const std::int64_t inner = options.heads * options.head_size;
  const std::int64_t kv_inner = options.kv_heads * options.head_size;
  modules.insert<Linear>("q_proj", options.width, inner, options.bias);
  modules.insert<Linear>("k_proj", options.width, kv_inner, options.bias);
  modules.insert<Linear>("v_proj", options.width, kv_inner, options.bias);
  modules.insert<Linear>("o_proj", inner, options.width, options.bias);
}

Tensor Attention::forward(const Tensor& x, Source at) {
  return forward(x, Tensor(), at);
}

Tensor Attention::forward(const Tensor& x, const Tensor& mask, Source at) {
  const Scope scope(operations, at);
  const auto heads_of = [&](std::string_view projection, std::int64_t heads) {
    const Tensor projected = modules.forward<Linear>(projection, x);
    return transpose(unflatten(projected, -1, {heads, options_.head_size}), -3, -2);
  };
  const Tensor q = heads_of("q_proj", options_.heads);
  const Tensor k = heads_of("k_proj", options_.kv_heads);
  const Tensor v = heads_of("v_proj", options_.kv_heads);

  Tensor bias = additive(mask);
  if (options_.causal) bias = bias.def ? bias + causal_mask(x) : causal_mask(x);
  const double scale = 1 / std::sqrt(static_cast<double>(options_.head_size));
  const Tensor attended = bias.def ? operations.insert<Functional::Attention>(q, k, v, scale, bias)
                                   : operations.insert<Functional::Attention>(q, k, v, scale);
  return modules.forward<Linear>("o_proj", flatten(transpose(attended, -3, -2), -2));
}

Tensor MeanPool::forward(const Tensor& x, Source at) {
  const Scope scope(operations, at);
  return mean(x, -2);
}

Tensor MeanPool::forward(const Tensor& x, const Tensor& mask, Source at) {
  const Scope scope(operations, at);
  const Tensor counts = cast(unsqueeze(mask, -1), DType::Float32);
  const Tensor means =
      Call("MeanPool", {x, mask}, at)
          .in_one_step({sum(cast(x, DType::Float32) * counts, -2), sum(counts, -2)},
                       [](std::span<const Tensor> s) { return s[0] / maximum(s[1], 1); });
  return cast(means, x.dtype.value_or(DType::Float32));
}

}  // namespace Mln::Sdk::Nn
