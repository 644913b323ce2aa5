#include "mlrt/driver/vulkan/backend.hpp"

#include <bit>
#include <utility>

#include "mlrt/driver/vulkan/pipeline.hpp"
#include "mlrt/driver/vulkan/recording.hpp"
#include "mlrt/driver/vulkan/spirv_file.hpp"

namespace M::Vulkan {
namespace {

struct BufferBlock final : Gpu::Block {
  Owned<VkDeviceMemory> memory;  ///< Freeing it also unmaps it.
  Owned<VkBuffer> buffer;
};

Gpu::Capabilities capabilities_of(const PhysicalDevice& physical) {
  const VkPhysicalDeviceLimits& limits = physical.properties.limits;
  return {.executable_format = "vulkan-spirv-fb",
          .max_block_bytes = physical.max_allocation_bytes,
          .max_binding_bytes = limits.maxStorageBufferRange & ~std::uint32_t{3},
          .binding_alignment = limits.minStorageBufferOffsetAlignment,
          .max_workgroups = std::to_array(limits.maxComputeWorkGroupCount),
          .has_timestamps = physical.timestamp_bits != 0,
          .is_emulated = physical.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
}

}  // namespace

VulkanBackend::VulkanBackend(std::unique_ptr<Instance> instance, const PhysicalDevice& physical)
    : Backend(physical.info(), capabilities_of(physical)),
      instance_(std::move(instance)),
      physical_(physical) {
  Features features;
  for (const auto& [name, flag] : features.required()) *flag = VK_TRUE;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = physical.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const char* const extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.core,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames = &extension};
  const InstanceApi& loader = instance_->api();
  check("vkCreateDevice", loader.vkCreateDevice(physical.handle, &info, nullptr, &device_));
#define MLN_FIND(name) \
  api_.name = reinterpret_cast<PFN_##name>(loader.vkGetDeviceProcAddr(device_, #name));
  MLN_VULKAN_DEVICE_FUNCTIONS(MLN_FIND)
#undef MLN_FIND
  api_.vkGetDeviceQueue(device_, physical.queue_family, 0, &queue_);
}

std::unique_ptr<Gpu::Block> VulkanBackend::allocate(std::size_t size, bool is_host_visible) {
  auto block = std::make_unique<BufferBlock>();
  block->buffer =
      create("vkCreateBuffer", api_.vkCreateBuffer, api_.vkDestroyBuffer,
             {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
              .size = size,
              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                       VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  block->handle = std::bit_cast<std::uint64_t>(block->buffer.get());

  VkMemoryRequirements needs{};
  api_.vkGetBufferMemoryRequirements(device_, block->buffer.get(), &needs);
  const std::uint32_t type = memory_type(needs.memoryTypeBits, is_host_visible);
  const VkMemoryHeap& heap =
      physical_.memory.memoryHeaps[physical_.memory.memoryTypes[type].heapIndex];
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                  type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  // Asking for more than the heap has is not allowed.
  const VkResult result = needs.size <= heap.size
                              ? api_.vkAllocateMemory(device_, &info, nullptr, &memory)
                              : VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    raise_out_of_memory(Mln::message("it cannot allocate {} bytes", size));
  }
  check("vkAllocateMemory", result);
  block->memory = {device_, memory, api_.vkFreeMemory};
  check("vkBindBufferMemory", api_.vkBindBufferMemory(device_, block->buffer.get(), memory, 0));

  if (is_host_visible) {
    void* mapped = nullptr;
    check("vkMapMemory", api_.vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    block->mapped = static_cast<std::uint8_t*>(mapped);
  }
  return block;
}

std::uint32_t VulkanBackend::memory_type(std::uint32_t allowed, bool is_host_visible) const {
  // Vulkan orders the types so that the first that fits is the best, and promises one of each kind
  // but the cached one. Without a cache, the host reads a hundred times slower.
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags needed =
      is_host_visible ? kCoherent : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  const VkMemoryPropertyFlags preferred =
      is_host_visible ? needed | VK_MEMORY_PROPERTY_HOST_CACHED_BIT : needed;
  for (const VkMemoryPropertyFlags flags : {preferred, needed}) {
    for (std::uint32_t type = 0; type < physical_.memory.memoryTypeCount; ++type) {
      const bool has_flags = (physical_.memory.memoryTypes[type].propertyFlags & flags) == flags;
      if (has_flags && (allowed >> type & 1) != 0) return type;
    }
  }
  raise_failed("it has no memory for storage buffers");
}

Gpu::ExecutableFile VulkanBackend::read_executable(std::span<const std::uint8_t> file) {
  return read_spirv_file(file);
}

std::pair<std::span<const std::uint8_t>, std::string_view> VulkanBackend::code_of(
    const GpuKernel& kernel) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(kernel.spirv.data());
  return {{bytes, kernel.spirv.size_bytes()}, "main"};
}

std::unique_ptr<Gpu::Module> VulkanBackend::load_module(std::span<const std::uint8_t> code) {
  return load_shader(*this, code);
}

std::unique_ptr<Gpu::Stream> VulkanBackend::create_stream() {
  return create_command_stream(*this);
}

void VulkanBackend::check(const char* call, VkResult result) {
  if (result >= VK_SUCCESS) return;
  const std::string cause = describe(call, result);
  if (result == VK_ERROR_DEVICE_LOST) raise_lost(cause);
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_TOO_MANY_OBJECTS) {
    raise_out_of_memory(cause);
  }
  raise_failed(cause);
}

void VulkanBackend::submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  const std::lock_guard lock(queue_mutex_);
  check("vkQueueSubmit", api_.vkQueueSubmit(queue_, 1, &info, fence));
}

}  // namespace M::Vulkan
