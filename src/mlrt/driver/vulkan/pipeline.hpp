#pragma once

#include "mlrt/driver/vulkan/backend.hpp"

namespace M::Vulkan {

struct Pipeline final : Gpu::Kernel {
  Owned<VkDescriptorSetLayout> set_layout;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
  std::uint64_t written_bindings = 0;
};

/// Its kernels are Pipelines.
[[nodiscard]] std::unique_ptr<Gpu::Module> load_shader(VulkanBackend& backend,
                                                       std::span<const std::uint8_t> code);

}  // namespace M::Vulkan
