#include "mlrt/kernels/gpu/plans.hpp"

namespace M::Kernels::Gpu {
namespace {

static_assert(kLargestHead == kLargestSequenceHead);

// Four for each multiprocessor of a large card.
constexpr std::int64_t kEnoughGroups = 512;
// Each thread that merges them reads them all.
constexpr std::int64_t kMostParts = 64;

// For `queries` that have the same keys.
std::int64_t groups_for(std::int64_t queries, std::int64_t head_size) {
  return blocks_of(queries, kGroupQueries) * blocks_of(head_size, kThreads);
}

bool mask_fits(const AttentionArguments& call, std::int64_t sequences) {
  const auto [sequence, head, row] = call.mask_strides;
  if (any_negative(sequence, head, row)) return false;
  const auto last = [](std::int64_t count, std::int64_t stride) {
    return std::clamp<std::int64_t>((count - 1) * stride, 0, INT32_MAX);
  };
  return fits({last(sequences, sequence) + last(call.heads, head) + last(call.length, row) +
               call.positions});
}

GpuPlan sequence_attention(const AttentionArguments& call) {
  if (call.length == 0) return {};
  const std::int64_t sequences = call.rows / call.length;
  if (!fits({call.rows, call.heads, call.head_size}) ||
      !fits({sequences, call.positions, call.kv_heads, call.head_size}) ||
      (call.has_mask != 0 && !mask_fits(call, sequences))) {
    return {.error = kTooLarge};
  }
  return plan_groups(sequences * call.kv_heads *
                     groups_for(call.length * (call.heads / call.kv_heads), call.head_size));
}

GpuPlan packed_attention(const PackedAttentionArguments& call) {
  if (!fits({call.rows, call.heads, call.head_size}) || !fits({call.sequences})) {
    return {.error = kTooLarge};
  }
  if (call.sequences == 0) return {.error = call.rows == 0 ? nullptr : kDisorder};
  // The first workgroup also checks the ends.
  return plan_groups(std::max<std::int64_t>(call.heads * groups_for(call.rows, call.head_size), 1));
}

template <std::int64_t element_bytes>
GpuPlan cache_append(const CacheAppendArguments& call) {
  if (call.rows == 0) return {};
  constexpr std::int64_t kWordElements = 4 / element_bytes;
  const std::int64_t words =
      blocks_of(call.position + call.rows, kWordElements) - call.position / kWordElements;
  return plan_items(call.kv_heads * words * call.head_size);
}

GpuPlan cache_attention(const CacheAttentionArguments& call) {
  if (call.head_size > kLargestHead) return {.error = kLargeHead};
  if (!fits({call.rows, call.heads, call.head_size})) return {.error = kTooLarge};
  const std::int64_t groups =
      call.kv_heads * groups_for(call.rows * (call.heads / call.kv_heads), call.head_size);
  if (groups == 0) return {};
  const std::int64_t parts = std::min(
      {blocks_of(call.position + call.rows, kThreads), kEnoughGroups / groups, kMostParts});
  if (parts <= 1) return plan_groups(groups);
  const std::int64_t queries = call.rows * call.heads;
  return {.launches = {launch(0, groups, parts),
                       launch(1, blocks_of(queries * call.head_size, kThreads * parts), parts)},
          .launch_count = 2,
          .scratch_bytes = queries * parts * (call.head_size + kPartExtras) * sizeof(float)};
}

// The kernels see only their own layer of the cache.
template <typename Arguments, GpuPlan (*plan_layer)(const Arguments&), std::int64_t element_bytes>
GpuPlan within_layer(const Arguments& call) {
  if (!fits({call.kv_heads, 2, call.capacity, call.head_size})) return {.error = kTooLarge};
  const std::uint64_t bytes = call.kv_heads * 2 * call.capacity * call.head_size * element_bytes;
  GpuPlan plan = plan_layer(call);
  if (plan.launch_count != 0) {
    plan.part = {offsetof(Arguments, cache) / sizeof(KernelBuffer), call.layer * bytes, bytes};
  }
  return plan;
}

template <std::int64_t element_bytes>
Definition define_append(const char* name) {
  using Arguments = CacheAppendArguments;
  return define<Arguments, within_layer<Arguments, cache_append<element_bytes>, element_bytes>>(
      name, {"cache_append"});
}

template <std::int64_t element_bytes>
Definition define_cache_attention(const char* name) {
  using Arguments = CacheAttentionArguments;
  return define<Arguments, within_layer<Arguments, cache_attention, element_bytes>>(
      name, {"cache_attention"}, "mln_cache_attention_any_cache_merge");
}

}  // namespace

std::vector<Definition> attention() {
  Definition packed = define<PackedAttentionArguments, packed_attention>("mln_packed_attention_f32",
                                                                         {"packed_attention"});
  packed.primitive.failure = kDisorder;
  return {define<AttentionArguments, sequence_attention>("mln_attention_f32", {"attention"}),
          packed,
          define_append<4>("mln_cache_append_f32"),
          define_append<2>("mln_cache_append_f16"),
          define_cache_attention<4>("mln_cache_attention_f32"),
          define_cache_attention<2>("mln_cache_attention_f16")};
}

}  // namespace M::Kernels::Gpu
