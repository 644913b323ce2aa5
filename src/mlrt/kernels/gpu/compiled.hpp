#pragma once

// The kernels of `code/`, as the build has compiled them.

#include <span>

#include <mlrt/gpu_primitive.hpp>

namespace M::Kernels::Gpu {

#include "mlrt/kernels/gpu/code/sizes.h"

/// Named as in `Kernels.cmake`.
[[nodiscard]] std::span<const GpuKernel> compiled_kernels();

}  // namespace M::Kernels::Gpu
