#pragma once

#include <memory>

#include <mlrt/driver.hpp>

namespace M::Cuda {

/// `cuda`: NVIDIA's GPUs, by their ordinals.
[[nodiscard]] std::shared_ptr<const Driver> driver();

}  // namespace M::Cuda
