#pragma once

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Cuda {

/// Reads IREE's `cuda-nvptx-fb`. Throws E3410.
[[nodiscard]] Gpu::ExecutableFile read_ptx_file(std::span<const std::uint8_t> file);

}  // namespace M::Cuda
