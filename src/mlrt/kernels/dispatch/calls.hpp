#pragma once

// What the families of primitives share.

#include <algorithm>
#include <bit>
#include <vector>

#include "mlrt/kernels/kernel_set.hpp"
#include "mlrt/kernels/refusals.hpp"
#include "mlrt/kernels/tiling.hpp"

namespace M::Kernels::Dispatch {

struct Range {
  std::int64_t begin;
  std::int64_t end;
};

/// Part `index` of `count` nearly equal parts of `total`.
inline Range share(std::int64_t total, KernelTile part) {
  const std::int64_t each = total / part.count;
  const std::int64_t rest = total % part.count;
  const std::int64_t begin = each * part.index + std::min(part.index, rest);
  return {begin, begin + each + (part.index < rest ? 1 : 0)};
}

inline float low_float(std::int64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

inline const KernelSet& kernels(const KernelContext& context) {
  return *static_cast<const KernelSet*>(context.user_data);
}

template <typename Arguments, Refusal (*run)(const Arguments&, const KernelContext&)>
int entry(void* arguments, void* untyped_context, void* /*reserved*/) noexcept {
  const auto& call = *static_cast<const Arguments*>(arguments);
  auto& context = *static_cast<KernelContext*>(untyped_context);
  const bool has_tile = call.tile.index >= 0 && call.tile.index < call.tile.count;
  Refusal refusal = has_tile ? refusal_of(call) : "the tile index is out of range";
  if (refusal == nullptr) refusal = run(call, context);
  if (refusal == nullptr) return 0;
  context.error = refusal;
  return 1;
}

// Each family's primitives, without their `user_data`.
[[nodiscard]] std::vector<KernelPrimitive> products();
[[nodiscard]] std::vector<KernelPrimitive> images();
[[nodiscard]] std::vector<KernelPrimitive> rows();
[[nodiscard]] std::vector<KernelPrimitive> cached_attention();
[[nodiscard]] std::vector<KernelPrimitive> sequence_attention();

}  // namespace M::Kernels::Dispatch
