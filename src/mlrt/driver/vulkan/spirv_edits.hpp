#pragma once

// Changes to the shaders that IREE makes. `words` are a header and whole instructions.

#include <cstdint>
#include <span>
#include <vector>

namespace M::Vulkan {

/// If IREE made the shader: the same with floats computed as
/// written, as on the CPU. A Vulkan driver may otherwise regroup sums, which breaks `exp`, `log1p`
/// and every rounding to 16 bits. With `keeps_special_values`, which the device must support, it
/// may not assume either that there are no infinities, NaN or negative zeros.
[[nodiscard]] std::vector<std::uint32_t> with_strict_floats(std::span<const std::uint32_t> words,
                                                            bool keeps_special_values);

/// The same shader, with the block of its push constants in a storage buffer at `binding`.
[[nodiscard]] std::vector<std::uint32_t> with_constants_in_buffer(
    std::span<const std::uint32_t> words, std::uint32_t binding);

}  // namespace M::Vulkan
