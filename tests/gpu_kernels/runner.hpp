#pragma once

// Somewhere to run a GPU primitive.

#include <memory>
#include <string>
#include <vector>

#include <mlrt/gpu_primitive.hpp>
#include <mlrt/kernel_primitive.hpp>

namespace M::Kernels {

using Bytes = std::vector<std::uint8_t>;

class Runner {
 public:
  virtual ~Runner() = default;

  /// Updates `tensors` in place. Returns why the call failed, or nothing.
  virtual std::string run(const KernelPrimitive& primitive, std::vector<Bytes>& tensors,
                          std::span<const std::uint32_t> constants) = 0;
};

/// Through `M::Device`. Throws Diagnostic if there is none.
[[nodiscard]] std::unique_ptr<Runner> device_runner(const std::string& driver);

/// The CUDA source, compiled for the host into `library` with `emulation/`.
[[nodiscard]] std::unique_ptr<Runner> emulated_runner(const std::string& library);

}  // namespace M::Kernels
