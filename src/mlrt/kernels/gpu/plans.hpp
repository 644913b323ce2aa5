#pragma once

// What the families of GPU primitives share. A plan checks a call and chooses its launches.

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "mlrt/kernels/gpu/compiled.hpp"
#include "mlrt/kernels/layout.hpp"
#include "mlrt/kernels/refusals.hpp"

namespace M::Kernels::Gpu {

inline constexpr Refusal kTooLarge = "a tensor has too many elements for a GPU's 32-bit indices";

/// Kernels index with an `int`, and the last workgroups count somewhat past the end.
inline constexpr std::int64_t kMostElements = (std::int64_t{1} << 31) - (1 << 24);

/// Whether a tensor of these sizes is within reach, and would be if none of them were 0.
[[nodiscard]] inline bool fits(std::initializer_list<std::int64_t> sizes) {
  std::int64_t elements = 1;
  for (const std::int64_t size : sizes) {
    if (size > kMostElements / elements) return false;
    elements *= std::max<std::int64_t>(size, 1);
  }
  return true;
}

/// With the zeros that fill up its last panel and group.
[[nodiscard]] inline bool fits_packed(std::int64_t outputs, std::int64_t inputs) {
  return fits(
      {blocks_of(outputs, kPanelRows), kPanelRows, blocks_of(inputs, kGroupInputs), kGroupInputs});
}

/// At least `groups` workgroups, as `group_index()` numbers them, for each of `parts` along z.
[[nodiscard]] inline GpuLaunch launch(std::uint32_t kernel, std::int64_t groups,
                                      std::int64_t parts = 1) {
  const std::int64_t down = blocks_of(groups, 65535);
  return {kernel,
          {static_cast<std::uint32_t>(blocks_of(groups, down)), static_cast<std::uint32_t>(down),
           static_cast<std::uint32_t>(parts)}};
}

/// One launch, or none if there are no `groups`.
[[nodiscard]] inline GpuPlan plan_groups(std::int64_t groups, std::uint32_t kernel = 0) {
  if (groups == 0) return {};
  return {.launches = {launch(kernel, groups)}, .launch_count = 1};
}

/// Likewise, with a thread for each item.
[[nodiscard]] inline GpuPlan plan_items(std::int64_t items) {
  return plan_groups(blocks_of(items, kThreads));
}

/// How much of a packed matrix one of its 16-byte words holds.
struct Codec {
  const char* name;
  std::int64_t word_rows;
  std::int64_t word_inputs;
};

inline constexpr Codec kF32{"f32", 4, 1};
inline constexpr Codec kF16{"f16", 8, 1};
inline constexpr Codec kBF16{"bf16", 8, 1};
inline constexpr Codec kQ8{"q8", 4, 4};
inline constexpr Codec kQ4{"q4", 4, 8};

struct Definition {
  std::string name;
  GpuPrimitive primitive;  ///< Without its `kernels`.
  std::vector<GpuKernel> kernels;
};

/// One of `compiled_kernels()`.
[[nodiscard]] GpuKernel kernel_named(const std::string& name);

/// `plan` gets the CPU's operands, without tensors or a tile, if the CPU would accept them.
/// `sources` name the primitive's own kernels, and `shared` one that all its codecs have.
template <typename Arguments, GpuPlan (*plan)(const Arguments&)>
[[nodiscard]] Definition define(const std::string& name, std::initializer_list<const char*> sources,
                                const char* shared = nullptr) {
  constexpr std::size_t kFirst = offsetof(Arguments, rows);
  constexpr std::size_t kScalars = (offsetof(Arguments, tile) - kFirst) / sizeof(std::int64_t);
  const auto from_constants = [](std::span<const std::uint32_t> constants) -> GpuPlan {
    if (constants.size() != kScalars) return {.error = "the number of constants is wrong"};
    std::array<std::int64_t, kScalars> scalars{};
    std::ranges::transform(constants, scalars.begin(),
                           [](std::uint32_t bits) { return static_cast<std::int32_t>(bits); });
    Arguments call{};
    std::memcpy(reinterpret_cast<char*>(&call) + kFirst, scalars.data(), sizeof scalars);
    const Refusal refusal = refusal_of(call);
    return refusal != nullptr ? GpuPlan{.error = refusal} : plan(call);
  };
  Definition definition{name, {kFirst / sizeof(KernelBuffer), kScalars, {}, from_constants}, {}};
  for (const char* source : sources)
    definition.kernels.push_back(kernel_named(name + "_" + source));
  if (shared != nullptr) definition.kernels.push_back(kernel_named(shared));
  return definition;
}

[[nodiscard]] std::vector<Definition> products();
[[nodiscard]] std::vector<Definition> images();
[[nodiscard]] std::vector<Definition> rows();
[[nodiscard]] std::vector<Definition> attention();

}  // namespace M::Kernels::Gpu
