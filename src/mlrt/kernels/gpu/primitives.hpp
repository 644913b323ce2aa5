#pragma once

#include <string_view>

#include <mlrt/gpu_primitive.hpp>

namespace M::Kernels::Gpu {

/// The GPU's version of a standard primitive, which lives as long as the process, or null.
[[nodiscard]] const GpuPrimitive* find_primitive(std::string_view name);

}  // namespace M::Kernels::Gpu
