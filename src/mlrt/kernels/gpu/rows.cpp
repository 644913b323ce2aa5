#include "mlrt/kernels/gpu/plans.hpp"

namespace M::Kernels::Gpu {
namespace {

template <const Codec& codec>
GpuPlan embedding(const EmbeddingArguments& call) {
  if (!fits({call.rows, call.width}) || !fits_packed(call.entries, call.width)) {
    return {.error = kTooLarge};
  }
  return plan_items(call.rows * blocks_of(call.width, codec.word_inputs));
}

template <const Codec& codec>
Definition define_embedding() {
  return define<EmbeddingArguments, embedding<codec>>(std::string("mln_embedding_") + codec.name,
                                                      {"embedding"});
}

template <typename Arguments>
GpuPlan norm(const Arguments& call) {
  if (!fits({call.rows, call.width})) return {.error = kTooLarge};
  return plan_groups(call.width == 0 ? 0 : call.rows);
}

GpuPlan rotary_table(const RotaryTableArguments& call) {
  if (!fits({call.rows, 2, call.pairs})) return {.error = kTooLarge};
  if (call.position + call.rows - 1 > INT32_MAX) return {.error = "a position is beyond 32 bits"};
  return plan_items(call.rows * call.pairs);
}

GpuPlan rotary(const RotaryArguments& call) {
  if (!fits({call.rows, call.heads, 2, call.pairs})) return {.error = kTooLarge};
  return plan_items(call.rows * call.heads * call.pairs);
}

}  // namespace

std::vector<Definition> rows() {
  return {define_embedding<kF32>(),
          define_embedding<kF16>(),
          define_embedding<kBF16>(),
          define_embedding<kQ8>(),
          define_embedding<kQ4>(),
          define<RmsNormArguments, norm>("mln_rms_norm_f32", {"norm"}),
          define<LayerNormArguments, norm>("mln_layer_norm_f32", {"norm"}),
          define<RotaryTableArguments, rotary_table>("mln_rotary_table_f32", {"rotary_table"}),
          define<RotaryArguments, rotary>("mln_rotary_f32", {"rotary"})};
}

}  // namespace M::Kernels::Gpu
