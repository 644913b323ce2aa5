#include <type_traits>

#include "mlrt/kernels/dispatch/calls.hpp"

namespace M::Kernels::Dispatch {
namespace {

template <typename Element>
const CacheKernels<Element>& cache_kernels(const KernelContext& context) {
  if constexpr (std::is_same_v<Element, float>) {
    return kernels(context).attention->f32;
  } else {
    return kernels(context).attention->f16;
  }
}

template <typename Element>
struct HeadCache {
  template <typename Arguments>
  HeadCache(const Arguments& call, std::int64_t kv_head)
      : keys(call.cache.template as<Element>() +
             (call.layer * call.kv_heads + kv_head) * 2 * call.capacity * call.head_size),
        values(keys + call.capacity * call.head_size) {}

  Element* keys;
  Element* values;
};

template <typename Element>
Refusal cache_append(const CacheAppendArguments& call, const KernelContext& context) {
  const auto store = cache_kernels<Element>(context).store;
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    const std::int64_t position = call.position + row;
    for (std::int64_t head = 0; head < call.kv_heads; ++head) {
      const HeadCache<Element> cache(call, head);
      const std::int64_t source = (row * call.kv_heads + head) * call.head_size;
      store(call.keys.as<float>() + source, call.head_size,
            cache.keys + key_offset(position, call.head_size), kKeyBlock);
      store(call.values.as<float>() + source, call.head_size,
            cache.values + position * call.head_size, 1);
    }
  }
  return nullptr;
}

// Neighbouring tiles have the same heads. Later rows cost more, so this order also gives every
// worker some of each kind.
template <typename Element>
Refusal cache_attention(const CacheAttentionArguments& call, const KernelContext& context) {
  const std::int64_t group = call.heads / call.kv_heads;
  const std::int64_t parts = blocks_of(group, kAttentionHeads);
  const std::int64_t bands = blocks_of(call.rows, kAttentionRows);
  for (auto [piece, end] = share(call.kv_heads * parts * bands, call.tile); piece < end; ++piece) {
    const std::int64_t kv_head = piece / bands / parts;
    const Range heads = share(group, {piece / bands % parts, parts});
    const std::int64_t row = piece % bands * kAttentionRows;
    const std::int64_t first = (row * call.heads + kv_head * group + heads.begin) * call.head_size;
    const HeadCache<Element> cache(call, kv_head);
    cache_kernels<Element>(context).attend({.queries = call.queries.as<float>() + first,
                                            .keys = cache.keys,
                                            .values = cache.values,
                                            .output = call.output.as<float>() + first,
                                            .rows = std::min(kAttentionRows, call.rows - row),
                                            .heads = heads.end - heads.begin,
                                            .head_size = call.head_size,
                                            .row_stride = call.heads * call.head_size,
                                            .position = call.position + row,
                                            .scale = low_float(call.scale_bits)});
  }
  return nullptr;
}

}  // namespace

std::vector<KernelPrimitive> cached_attention() {
  return {
      {"mln_cache_append_f32", entry<CacheAppendArguments, cache_append<float>>},
      {"mln_cache_append_f16", entry<CacheAppendArguments, cache_append<Half>>},
      {"mln_cache_attention_f32", entry<CacheAttentionArguments, cache_attention<float>>},
      {"mln_cache_attention_f16", entry<CacheAttentionArguments, cache_attention<Half>>},
  };
}

}  // namespace M::Kernels::Dispatch
