#pragma once

#include "mlrt/driver/cuda/backend.hpp"

namespace M::Cuda {

struct Function final : Gpu::Kernel {
  CUfunction handle = nullptr;
  std::array<std::uint32_t, 3> threads{};
  std::uint32_t shared_bytes = 0;
};

/// Its kernels are Functions.
[[nodiscard]] std::unique_ptr<Gpu::Module> load_ptx(CudaBackend& backend,
                                                    std::span<const std::uint8_t> code);

}  // namespace M::Cuda
