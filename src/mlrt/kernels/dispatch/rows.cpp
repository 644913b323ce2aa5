#include "mlrt/kernels/dispatch/calls.hpp"
#include "mlrt/kernels/tables.hpp"

namespace M::Kernels::Dispatch {
namespace {

template <auto copy_entry>
Refusal embedding(const EmbeddingArguments& call, const KernelContext& /*context*/) {
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    const auto entry =
        std::clamp<std::int64_t>(call.indices.as<std::int32_t>()[row], 0, call.entries - 1);
    copy_entry(call.table.as<void>(), entry, call.width,
               call.output.as<float>() + row * call.width);
  }
  return nullptr;
}

Refusal rms_norm(const RmsNormArguments& call, const KernelContext& context) {
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    kernels(context).rows->rms_norm(call.input.as<float>() + row * call.width,
                                    call.gain.as<float>(), call.width, low_float(call.epsilon_bits),
                                    call.output.as<float>() + row * call.width);
  }
  return nullptr;
}

Refusal layer_norm(const LayerNormArguments& call, const KernelContext& context) {
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    kernels(context).rows->layer_norm(
        call.input.as<float>() + row * call.width, call.gain.as<float>(), call.bias.as<float>(),
        call.width, low_float(call.epsilon_bits), call.output.as<float>() + row * call.width);
  }
  return nullptr;
}

Refusal rotary_table(const RotaryTableArguments& call, const KernelContext& /*context*/) {
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    const double position = static_cast<double>(call.position) + static_cast<double>(row);
    fill_rotary_row(call.frequencies.as<float>(), call.pairs, static_cast<float>(position),
                    call.output.as<float>() + row * 2 * call.pairs);
  }
  return nullptr;
}

Refusal rotary(const RotaryArguments& call, const KernelContext& context) {
  const std::int64_t head_size = 2 * call.pairs;
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    for (std::int64_t head = row * call.heads; head < (row + 1) * call.heads; ++head) {
      kernels(context).rows->rotate_head(call.input.as<float>() + head * head_size,
                                         call.table.as<float>() + row * head_size, call.pairs,
                                         call.output.as<float>() + head * head_size);
    }
  }
  return nullptr;
}

}  // namespace

std::vector<KernelPrimitive> rows() {
  return {
      {"mln_embedding_f32", entry<EmbeddingArguments, embedding<copy_f32_entry>>},
      {"mln_embedding_f16", entry<EmbeddingArguments, embedding<copy_f16_entry>>},
      {"mln_embedding_bf16", entry<EmbeddingArguments, embedding<copy_bf16_entry>>},
      {"mln_embedding_q8", entry<EmbeddingArguments, embedding<copy_q8_entry>>},
      {"mln_embedding_q4", entry<EmbeddingArguments, embedding<copy_q4_entry>>},
      {"mln_rms_norm_f32", entry<RmsNormArguments, rms_norm>},
      {"mln_layer_norm_f32", entry<LayerNormArguments, layer_norm>},
      {"mln_rotary_table_f32", entry<RotaryTableArguments, rotary_table>},
      {"mln_rotary_f32", entry<RotaryArguments, rotary>},
  };
}

}  // namespace M::Kernels::Dispatch
