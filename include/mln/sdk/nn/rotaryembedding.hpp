#pragma once

#include <cstdint>
#include <vector>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// Turns elements `i` and `i + size / 2` of each head by the row's position times the pair's
/// frequency, as Transformers does.
class RotaryEmbedding : public Module {
 public:
  /// With the frequencies `base^(-2i / size)`.
  explicit RotaryEmbedding(std::int64_t size, double base = 10000);
  explicit RotaryEmbedding(std::vector<float> frequencies);

  /// `x` is `[rows, heads, size]`. Its first row is at 0, or at the `Int32` scalar `position`.
  Tensor forward(const Tensor& x, Source at = {});
  Tensor forward(const Tensor& x, const Tensor& position, Source at = {});

 private:
  std::vector<float> frequencies_;
};

}  // namespace Mln::Sdk::Nn
