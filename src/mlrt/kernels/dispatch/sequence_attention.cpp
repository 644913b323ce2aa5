#include "mlrt/kernels/dispatch/calls.hpp"

namespace M::Kernels::Dispatch {
namespace {

// One tile asks this. The others only need to stay inside the tensors, as `sequence_of` sees to.
bool is_in_order(const PackedAttentionArguments& call) {
  const auto* ends = call.ends.as<std::int32_t>();
  if (call.sequences == 0) return call.rows == 0;
  return ends[0] >= 0 && ends[call.sequences - 1] == call.rows &&
         std::is_sorted(ends, ends + call.sequences);
}

// Empty if the ends are out of order, which `std::upper_bound` does not allow.
Range sequence_of(const PackedAttentionArguments& call, std::int64_t row) {
  const auto* ends = call.ends.as<std::int32_t>();
  std::int64_t index = 0;
  for (std::int64_t after = call.sequences; index < after;) {
    const std::int64_t middle = (index + after) / 2;
    if (ends[middle] <= row) {
      index = middle + 1;
    } else {
      after = middle;
    }
  }
  if (index == call.sequences) return {};
  const Range rows{index == 0 ? 0 : ends[index - 1], ends[index]};
  return rows.begin < 0 || rows.end > call.rows ? Range{} : rows;
}

// Neighbouring tiles have the same rows, whose heads share pages and lines.
Refusal packed_attention(const PackedAttentionArguments& call, const KernelContext& context) {
  if (call.tile.index == 0 && !is_in_order(call)) return kDisorder;
  const std::int64_t width = call.heads * call.head_size;
  const std::int64_t bands = blocks_of(call.rows, kSequenceRows);
  for (auto [piece, end] = share(bands * call.heads, call.tile); piece < end; ++piece) {
    const std::int64_t column = piece % call.heads * call.head_size;
    for (auto [row, last] = share(call.rows, {piece / call.heads, bands}); row < last;) {
      const Range sequence = sequence_of(call, row);
      if (sequence.end <= row) return kDisorder;
      const std::int64_t rows = std::min(last, sequence.end) - row;
      kernels(context).attention->attend_sequence(
          {.queries = call.queries.as<float>() + row * width + column,
           .keys = call.keys.as<float>() + sequence.begin * width + column,
           .values = call.values.as<float>() + sequence.begin * width + column,
           .output = call.output.as<float>() + row * width + column,
           .rows = rows,
           .positions = sequence.end - sequence.begin,
           .head_size = call.head_size,
           .row_stride = width,
           .position_stride = width,
           .scale = low_float(call.scale_bits),
           .scratch = context.scratch});
      row += rows;
    }
  }
  return nullptr;
}

Refusal attention(const AttentionArguments& call, const KernelContext& context) {
  if (call.length == 0) return nullptr;
  const std::int64_t width = call.heads * call.head_size;
  const std::int64_t kv_width = call.kv_heads * call.head_size;
  const std::int64_t bands = blocks_of(call.length, kSequenceRows);
  const std::int64_t pieces = call.rows / call.length * bands * call.heads;
  for (auto [piece, end] = share(pieces, call.tile); piece < end; ++piece) {
    const std::int64_t head = piece % call.heads;
    const std::int64_t sequence = piece / call.heads / bands;
    const Range rows = share(call.length, {piece / call.heads % bands, bands});
    const std::int64_t query =
        (sequence * call.length + rows.begin) * width + head * call.head_size;
    const std::int64_t key =
        sequence * call.positions * kv_width + head / (call.heads / call.kv_heads) * call.head_size;
    const std::int64_t mask = sequence * call.mask_strides.sequence +
                              head * call.mask_strides.head + rows.begin * call.mask_strides.row;
    kernels(context).attention->attend_sequence(
        {.queries = call.queries.as<float>() + query,
         .keys = call.keys.as<float>() + key,
         .values = call.values.as<float>() + key,
         .mask = call.has_mask != 0 ? call.mask.as<float>() + mask : nullptr,
         .output = call.output.as<float>() + query,
         .rows = rows.end - rows.begin,
         .positions = call.positions,
         .head_size = call.head_size,
         .row_stride = width,
         .position_stride = kv_width,
         .mask_stride = call.mask_strides.row,
         .scale = low_float(call.scale_bits),
         .scratch = context.scratch});
  }
  return nullptr;
}

}  // namespace

std::vector<KernelPrimitive> sequence_attention() {
  return {
      {"mln_attention_f32", entry<AttentionArguments, attention>},
      {"mln_packed_attention_f32", entry<PackedAttentionArguments, packed_attention>},
  };
}

}  // namespace M::Kernels::Dispatch
