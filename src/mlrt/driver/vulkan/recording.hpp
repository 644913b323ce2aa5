#pragma once

#include "mlrt/driver/vulkan/backend.hpp"

namespace M::Vulkan {

/// Each of its recordings is a command buffer.
[[nodiscard]] std::unique_ptr<Gpu::Stream> create_command_stream(VulkanBackend& backend);

}  // namespace M::Vulkan
