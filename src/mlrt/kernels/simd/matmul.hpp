#pragma once

#include "mlrt/kernels/kernel_set.hpp"
#include "mlrt/kernels/simd/loops.hpp"

namespace M::Kernels::Simd {

template <typename V, int Rows, int Panels>
void multiply_f32_block(const MatMulJob& job, std::int64_t first_row, std::int64_t column) {
  constexpr int kPanelVectors = kPanelRows / V::kLanes;
  const std::int64_t inputs = job.inputs;
  const float* input = static_cast<const float*>(job.input) + first_row * inputs;
  const float* weights = static_cast<const float*>(job.weights) + column * inputs;
  Sums<V, Rows, Panels * kPanelVectors> sums;
  sums.clear();
  for (std::int64_t k = 0; k < inputs; ++k, weights += kPanelRows) {
    MLRT_UNROLL
    for (int panel = 0; panel < Panels; ++panel) {
      Prefetcher<V>(weights + panel * kPanelRows * inputs, kWeightPrefetchBytes).fetch(kCacheLine);
    }
    sums.add_products([&](int row) MLRT_INLINE { return input[row * inputs + k]; },
                      [&](int vector) MLRT_INLINE {
                        return V::load(weights + vector / kPanelVectors * kPanelRows * inputs +
                                       vector % kPanelVectors * V::kLanes);
                      });
  }
  sums.store(job.output + first_row * job.output_stride + column, job.output_stride,
             job.outputs - column);
}

template <typename V>
void matmul_f32(const MatMulJob& job) {
  constexpr int kMostPanels = 2 * V::kLanes / kPanelRows;
  for (std::int64_t column = 0; column < job.outputs; column += kMostPanels * kPanelRows) {
    with_constant<kMostPanels>(blocks_of(job.outputs - column, kPanelRows), [&]<int Panels>() {
      for_blocks<kBlockRows>(job.rows, [&]<int Rows>(std::int64_t row) {
        multiply_f32_block<V, Rows, Panels>(job, row, column);
      });
    });
  }
}

/// One group of activations as whole numbers of `scale`, not yet rounded.
template <typename V>
struct ScaledGroup {
  static constexpr int kVectors = kQ8Group / V::kLanes;

  /// The largest magnitude becomes `steps`. If one is not finite, `scale` is NaN.
  MLRT_INLINE ScaledGroup(const float* input, std::int64_t count, float steps) {
    float padded[kQ8Group];
    if (count < kQ8Group) {
      for (int i = 0; i < kQ8Group; ++i) padded[i] = i < count ? input[i] : 0;
      input = padded;
    }
    auto magnitudes = V::splat(0);
    MLRT_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      values[i] = V::load(input + i * V::kLanes);
      magnitudes = V::larger_magnitude(magnitudes, values[i]);
    }
    const float largest = V::reduce(magnitudes, V::larger_magnitude);
    scale = __builtin_isfinite(largest) ? largest / steps : __builtin_nanf("");
    const auto inverse = V::splat(largest >= kLeastActivation ? steps / largest : 0);
    MLRT_UNROLL
    for (int i = 0; i < kVectors; ++i) values[i] *= inverse;
  }

  typename V::Floats values[kVectors];
  float scale;
};

}  // namespace M::Kernels::Simd
