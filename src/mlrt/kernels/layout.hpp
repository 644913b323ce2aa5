#pragma once

// The stored forms that `packing.hpp` and `arguments.hpp` describe, as types.

#include <cstdint>

#include "mlrt/kernels/arguments.hpp"
#include "mlrt/kernels/packing.hpp"

namespace M::Kernels {

/// The bits of an f16.
using Half = std::uint16_t;

inline constexpr int kQ8StepInputs = 4;
inline constexpr int kQ8Steps = kQ8Group / kQ8StepInputs;
inline constexpr int kQ8Bias = 128;

/// One group of inputs of one panel.
struct Q8Block {
  std::uint8_t values[kQ8Steps][kPanelRows][kQ8StepInputs];
  Half scales[kPanelRows];
};
static_assert(sizeof(Q8Block) == 544);

/// What each instruction set may use for one group of quantized activations.
inline constexpr std::int64_t kActivationGroupBytes = 72;

/// A group of activations that are all smaller counts as zero, so that the inverse of its scale
/// stays finite.
inline constexpr float kLeastActivation = 1e-30F;

/// A layer of a cache is, for each KV head, its keys as `[capacity / 16][head_size][16]` and then
/// its values as `[capacity][head_size]`. With positions innermost, a vector holds one element of
/// many keys, and scores need no sum across lanes.
inline constexpr std::int64_t kKeyBlock = kCacheCapacityMultiple;

// These are `static` so that every file has its own copy. Of an ordinary inline function, such as
// `std::min`, the linker keeps one, and that may be the one compiled for AVX-512.

[[nodiscard]] static constexpr std::int64_t blocks_of(std::int64_t count, std::int64_t block) {
  return (count + block - 1) / block;
}

[[nodiscard]] static constexpr std::int64_t lesser(std::int64_t a, std::int64_t b) {
  return a < b ? a : b;
}

/// Where the key at `position` starts. Its elements are `kKeyBlock` apart.
[[nodiscard]] static constexpr std::int64_t key_offset(std::int64_t position,
                                                       std::int64_t head_size) {
  return position / kKeyBlock * kKeyBlock * head_size + position % kKeyBlock;
}

}  // namespace M::Kernels
