#pragma once

// Which scalars a primitive refuses, on every device.

#include "mlrt/kernels/arguments.hpp"

namespace M::Kernels {

/// Null, or why the call is refused.
using Refusal = const char*;

inline constexpr Refusal kLargeHead = "a head is too large";
inline constexpr Refusal kDisorder = "the ends of the sequences do not rise to the last row";

template <typename... Sizes>
[[nodiscard]] bool any_negative(Sizes... sizes) {
  return ((sizes < 0) || ...);
}

[[nodiscard]] Refusal refusal_of(const QuantizeArguments& call);
[[nodiscard]] Refusal refusal_of(const MatMulArguments& call);
[[nodiscard]] Refusal refusal_of(const LinearArguments& call);
[[nodiscard]] Refusal refusal_of(const Conv2DArguments& call);
[[nodiscard]] Refusal refusal_of(const MaxPool2DArguments& call);
[[nodiscard]] Refusal refusal_of(const EmbeddingArguments& call);
[[nodiscard]] Refusal refusal_of(const RmsNormArguments& call);
[[nodiscard]] Refusal refusal_of(const LayerNormArguments& call);
[[nodiscard]] Refusal refusal_of(const RotaryTableArguments& call);
[[nodiscard]] Refusal refusal_of(const RotaryArguments& call);
[[nodiscard]] Refusal refusal_of(const AttentionArguments& call);
[[nodiscard]] Refusal refusal_of(const PackedAttentionArguments& call);
[[nodiscard]] Refusal refusal_of(const CacheAppendArguments& call);
[[nodiscard]] Refusal refusal_of(const CacheAttentionArguments& call);

}  // namespace M::Kernels
