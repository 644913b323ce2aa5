#pragma once

// The Vulkan functions in use. Nothing links the loader.

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string>

// clang-format off
#define MLN_VULKAN_INSTANCE_FUNCTIONS(F) \
  F(vkCreateDevice) F(vkDestroyInstance) F(vkEnumerateDeviceExtensionProperties) \
  F(vkEnumeratePhysicalDevices) F(vkGetDeviceProcAddr) F(vkGetPhysicalDeviceFeatures2) \
  F(vkGetPhysicalDeviceMemoryProperties) F(vkGetPhysicalDeviceProperties) \
  F(vkGetPhysicalDeviceProperties2) F(vkGetPhysicalDeviceQueueFamilyProperties)

#define MLN_VULKAN_DEVICE_FUNCTIONS(F) \
  F(vkAllocateCommandBuffers) F(vkAllocateMemory) F(vkBeginCommandBuffer) F(vkBindBufferMemory) \
  F(vkCmdBindPipeline) F(vkCmdCopyBuffer) F(vkCmdDispatch) F(vkCmdFillBuffer) \
  F(vkCmdPipelineBarrier) F(vkCmdPushConstants) F(vkCmdPushDescriptorSetKHR) \
  F(vkCmdResetQueryPool) F(vkCmdWriteTimestamp) F(vkCreateBuffer) F(vkCreateCommandPool) \
  F(vkCreateComputePipelines) F(vkCreateDescriptorSetLayout) F(vkCreateFence) \
  F(vkCreatePipelineLayout) F(vkCreateQueryPool) F(vkCreateShaderModule) F(vkDestroyBuffer) \
  F(vkDestroyCommandPool) F(vkDestroyDescriptorSetLayout) F(vkDestroyDevice) F(vkDestroyFence) \
  F(vkDestroyPipeline) F(vkDestroyPipelineLayout) F(vkDestroyQueryPool) F(vkDestroyShaderModule) \
  F(vkEndCommandBuffer) F(vkFreeMemory) F(vkGetBufferMemoryRequirements) F(vkGetDeviceQueue) \
  F(vkGetFenceStatus) F(vkGetQueryPoolResults) F(vkMapMemory) F(vkQueueSubmit) \
  F(vkResetCommandPool) F(vkResetFences) F(vkWaitForFences)
// clang-format on

namespace M::Vulkan {

#define MLN_DECLARE(name) PFN_##name name = nullptr;
struct InstanceApi {
  MLN_VULKAN_INSTANCE_FUNCTIONS(MLN_DECLARE)
};
struct DeviceApi {
  MLN_VULKAN_DEVICE_FUNCTIONS(MLN_DECLARE)
};
#undef MLN_DECLARE

/// Such as "`vkCreateDevice` returned VK_ERROR_DEVICE_LOST".
[[nodiscard]] std::string describe(const char* call, VkResult result);

}  // namespace M::Vulkan
