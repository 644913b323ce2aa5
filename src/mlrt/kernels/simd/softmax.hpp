#pragma once

#include "mlrt/kernels/simd/loops.hpp"

namespace M::Kernels::Simd {

/// e^x for x <= 0: exactly 1 at 0, exactly 0 below -88, and NaN for NaN.
template <typename V>
MLRT_INLINE inline typename V::Floats exp_of_negative(typename V::Floats x) {
  constexpr float kLog2E = 1.44269504F;
  // A sum with this is rounded to a whole number, and its low bits are that number's f32 exponent.
  constexpr float kRounder = 0x1.8p23F + 127;
  // The Taylor series of 2^f, whose error on [-1/2, 1/2] is under 2e-7.
  constexpr float kSeries[] = {1.54035304e-4F,
                               1.33335581e-3F,
                               9.61812911e-3F,
                               5.55041087e-2F,
                               2.40226507e-1F,
                               6.93147181e-1F,
                               1.0F};
  const auto power = V::larger(V::splat(-127), x * V::splat(kLog2E));
  const auto rounded = power + V::splat(kRounder);
  const auto fraction = power - (rounded - V::splat(kRounder));
  auto result = V::splat(kSeries[0]);
  MLRT_UNROLL
  for (int i = 1; i < 7; ++i) result = V::multiply_add(result, fraction, V::splat(kSeries[i]));
  return result * V::low_bits_as_exponent(rounded);
}

/// A softmax whose scores come a part at a time.
template <typename V>
class RunningSoftmax {
 public:
  /// Turns `count` scores into weights, and may write up to the end of the last vector. Returns the
  /// factor by which all earlier weights shrink.
  MLRT_INLINE float absorb(float* scores, std::int64_t count) {
    if (count <= 0) return 1;
    for (std::int64_t i = count; i % V::kLanes != 0; ++i) scores[i] = -__builtin_inff();

    auto maxima = V::splat(largest_);
    for (std::int64_t i = 0; i < count; i += V::kLanes) {
      maxima = V::larger(V::load(scores + i), maxima);
    }
    const float largest = V::reduce(maxima, V::larger);
    const float decay = exp_of_negative<V>(V::splat(largest_ - largest))[0];
    largest_ = largest;

    totals_ *= V::splat(decay);
    for (std::int64_t i = 0; i < count; i += V::kLanes) {
      const auto weights = exp_of_negative<V>(V::load(scores + i) - V::splat(largest));
      V::store(scores + i, weights);
      totals_ += weights;
    }
    return decay;
  }

  void reset() {
    totals_ = V::splat(0);
    largest_ = -__FLT_MAX__;
  }

  /// The sum of all weights so far.
  [[nodiscard]] float total() const { return V::reduce(totals_, V::add); }

 private:
  typename V::Floats totals_;
  float largest_;
};

}  // namespace M::Kernels::Simd
