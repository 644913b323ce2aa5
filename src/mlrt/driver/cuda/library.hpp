#pragma once

// Opens NVIDIA's libraries. They are never closed: they leave threads and exit handlers behind.

#include <optional>
#include <string>
#include <string_view>

#include "mlrt/driver/cuda/api.hpp"

namespace M::Cuda {

[[noreturn]] void raise_absent(std::string_view path, std::string_view cause);

/// Initialized. Throws E3404, about the device `path`, if there is no driver or no GPU.
[[nodiscard]] Api open_cuda(std::string_view path);

/// The newest that is installed and works with this driver, if any. A context must be current.
[[nodiscard]] std::optional<BlasApi> open_cublas();

/// Such as "`cuInit` returned CUDA_ERROR_NO_DEVICE".
[[nodiscard]] std::string describe(const Api& api, const char* call, CUresult result);

}  // namespace M::Cuda
