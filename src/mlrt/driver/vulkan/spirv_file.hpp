#pragma once

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Vulkan {

/// Reads IREE's `vulkan-spirv-fb`. Throws E3410.
[[nodiscard]] Gpu::ExecutableFile read_spirv_file(std::span<const std::uint8_t> file);

/// Bit `i % 64` is set unless the shader declares binding `i` read-only, or has none. Throws E3410
/// if `words` are not SPIR-V.
[[nodiscard]] std::uint64_t written_bindings(std::span<const std::uint32_t> words);

}  // namespace M::Vulkan
