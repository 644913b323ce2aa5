#pragma once

#include <memory>

#include <mlrt/driver.hpp>

namespace M::Vulkan {

/// `vulkan`: the best GPU that the system's Vulkan loader finds.
[[nodiscard]] std::shared_ptr<const Driver> driver();

}  // namespace M::Vulkan
