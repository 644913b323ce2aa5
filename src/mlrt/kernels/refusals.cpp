#include "mlrt/kernels/refusals.hpp"

#include <algorithm>

namespace M::Kernels {
namespace {

constexpr Refusal kNoWindow = "the window is empty, or does not slide over the image";

template <typename... Sizes>
Refusal check_sizes(Sizes... sizes) {
  return any_negative(sizes...) ? "a size is negative" : nullptr;
}

bool slides(const WindowAxis& axis) {
  return axis.pixels >= 0 && std::min({axis.places, axis.window, axis.stride, axis.dilation}) > 0;
}

Refusal check_heads(std::int64_t heads, std::int64_t kv_heads) {
  const bool are_even = kv_heads >= 1 && heads >= 1 && heads % kv_heads == 0;
  return are_even ? nullptr : "the query heads are not a multiple of the KV heads";
}

template <typename Arguments>
Refusal check_cache(const Arguments& call) {
  if (const Refusal refusal =
          check_sizes(call.rows, call.kv_heads, call.head_size, call.capacity, call.layer)) {
    return refusal;
  }
  if (call.capacity % kCacheCapacityMultiple != 0) {
    return "the capacity of the KV cache is not a multiple of 16";
  }
  if (call.position < 0) return "the position in the KV cache is negative";
  if (call.position > call.capacity - call.rows) return "the rows do not fit in the KV cache";
  return nullptr;
}

}  // namespace

Refusal refusal_of(const QuantizeArguments& call) {
  return check_sizes(call.rows, call.inputs);
}

Refusal refusal_of(const MatMulArguments& call) {
  return check_sizes(call.rows, call.outputs, call.inputs);
}

Refusal refusal_of(const LinearArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows, call.outputs, call.inputs)) return refusal;
  return call.inputs == 0 ? "the product has no inputs" : nullptr;
}

Refusal refusal_of(const Conv2DArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows, call.outputs)) return refusal;
  return call.channels >= 1 && slides(call.down) && slides(call.across) ? nullptr : kNoWindow;
}

Refusal refusal_of(const MaxPool2DArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows)) return refusal;
  return slides(call.down) && slides(call.across) ? nullptr : kNoWindow;
}

Refusal refusal_of(const EmbeddingArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows, call.entries, call.width)) return refusal;
  return call.entries == 0 && call.rows > 0 ? "the embedding table is empty" : nullptr;
}

Refusal refusal_of(const RmsNormArguments& call) {
  return check_sizes(call.rows, call.width);
}

Refusal refusal_of(const LayerNormArguments& call) {
  return check_sizes(call.rows, call.width);
}

Refusal refusal_of(const RotaryTableArguments& call) {
  return check_sizes(call.rows, call.pairs);
}

Refusal refusal_of(const RotaryArguments& call) {
  return check_sizes(call.rows, call.heads, call.pairs);
}

Refusal refusal_of(const AttentionArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows, call.length, call.positions, call.head_size)) {
    return refusal;
  }
  if (call.head_size > kLargestSequenceHead) return kLargeHead;
  return check_heads(call.heads, call.kv_heads);
}

Refusal refusal_of(const PackedAttentionArguments& call) {
  if (const Refusal refusal = check_sizes(call.rows, call.sequences, call.heads, call.head_size)) {
    return refusal;
  }
  return call.head_size > kLargestSequenceHead ? kLargeHead : nullptr;
}

Refusal refusal_of(const CacheAppendArguments& call) {
  return check_cache(call);
}

Refusal refusal_of(const CacheAttentionArguments& call) {
  if (const Refusal refusal = check_cache(call)) return refusal;
  return check_heads(call.heads, call.kv_heads);
}

}  // namespace M::Kernels
