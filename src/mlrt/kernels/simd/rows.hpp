#pragma once

#include "mlrt/kernels/kernel_set.hpp"
#include "mlrt/kernels/simd/loops.hpp"

namespace M::Kernels::Simd {

template <typename V>
void rms_norm(const float* input, const float* gain, std::int64_t width, float epsilon,
              float* output) {
  auto squares = V::splat(0);
  for (std::int64_t i = 0; i < width; i += V::kLanes) {
    const auto value = load_up_to<V>(input + i, width - i);
    squares = V::multiply_add(value, value, squares);
  }
  const float mean = V::reduce(squares, V::add) / static_cast<float>(width);
  const auto factor = V::splat(1 / __builtin_sqrtf(mean + epsilon));
  for (std::int64_t i = 0; i < width; i += V::kLanes) {
    const std::int64_t count = width - i;
    const auto normalized = load_up_to<V>(input + i, count) * factor;
    store_up_to<V>(output + i, normalized * load_up_to<V>(gain + i, count), count);
  }
}

template <typename V>
void rotate_head(const float* input, const float* table, std::int64_t pairs, float* output) {
  for (std::int64_t i = 0; i < pairs; i += V::kLanes) {
    const std::int64_t count = pairs - i;
    const auto x = load_up_to<V>(input + i, count);
    const auto y = load_up_to<V>(input + pairs + i, count);
    const auto cosine = load_up_to<V>(table + i, count);
    const auto sine = load_up_to<V>(table + pairs + i, count);
    store_up_to<V>(output + i, x * cosine - y * sine, count);
    store_up_to<V>(output + pairs + i, y * cosine + x * sine, count);
  }
}

}  // namespace M::Kernels::Simd
