// The Vulkan loader, with the fault that `PLEX_VULKAN_FAULT` names at the time of each call:
//
//   lost          a submission finds the device lost
//   lost-running  the device is lost while the host waits for it
//   memory=N      allocations beyond N bytes in all fail
//   no-int8       the device lacks `shaderInt8`
//   no-barriers   barriers are dropped, which the validation layer must notice
//
// To give it to a program, put `<build>/tests/faulty_vulkan` in its LD_LIBRARY_PATH.

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include "mlrt/driver/vulkan/api.hpp"

namespace {

#define REAL(name) reinterpret_cast<PFN_##name>(dlsym(real_loader, #name))

void* const real_loader = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
std::mutex mutex;
std::map<std::string_view, long> counts;
std::map<VkDeviceMemory, VkDeviceSize> allocations;

std::string_view fault() {
  const char* name = std::getenv("PLEX_VULKAN_FAULT");
  return name != nullptr ? name : "";
}

void count(std::string_view what, long change = 1) {
  const std::lock_guard lock(mutex);
  counts[what] += change;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  count("devices");
  return REAL(vkCreateDevice)(physical, info, allocator, device);
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  count("devices", -1);
  REAL(vkDestroyDevice)(device, allocator);
}

void get_features(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
  REAL(vkGetPhysicalDeviceFeatures2)(physical, features);
  for (auto* link = static_cast<VkBaseOutStructure*>(features->pNext); link; link = link->pNext) {
    if (fault() == "no-int8" &&
        link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
      reinterpret_cast<VkPhysicalDeviceVulkan12Features*>(link)->shaderInt8 = VK_FALSE;
    }
  }
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  const std::lock_guard lock(mutex);
  constexpr std::string_view kLimit = "memory=";
  if (fault().starts_with(kLimit) && counts["bytes"] + info->allocationSize >
                                         std::stoull(std::string(fault().substr(kLimit.size())))) {
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const VkResult result = REAL(vkAllocateMemory)(device, info, allocator, memory);
  if (result != VK_SUCCESS) return result;
  ++counts["allocations"];
  counts["bytes"] += allocations[*memory] = info->allocationSize;
  return result;
}

void release(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(mutex);
  counts["bytes"] -= allocations.extract(memory).mapped();
  REAL(vkFreeMemory)(device, memory, allocator);
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t number,
                          const VkComputePipelineCreateInfo* infos,
                          const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  count("pipelines", number);
  return REAL(vkCreateComputePipelines)(device, cache, number, infos, allocator, pipelines);
}

VkResult end_commands(VkCommandBuffer commands) {
  count("recordings");
  return REAL(vkEndCommandBuffer)(commands);
}

template <typename... Arguments>
void barrier(Arguments... arguments) {
  if (fault() != "no-barriers") REAL(vkCmdPipelineBarrier)(arguments...);
}

template <typename... Arguments>
constexpr auto barrier_like(void (*)(Arguments...)) {
  return barrier<Arguments...>;
}

VkResult submit(VkQueue queue, std::uint32_t number, const VkSubmitInfo* infos, VkFence fence) {
  if (fault() == "lost") return VK_ERROR_DEVICE_LOST;
  return REAL(vkQueueSubmit)(queue, number, infos, fence);
}

VkResult wait(VkDevice device, std::uint32_t number, const VkFence* fences, VkBool32 all,
              std::uint64_t timeout) {
  const VkResult result = REAL(vkWaitForFences)(device, number, fences, all, timeout);
  return fault() == "lost-running" ? VK_ERROR_DEVICE_LOST : result;
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name);

PFN_vkVoidFunction replacement(std::string_view name) {
#define REPLACE(real, ours) \
  if (name == #real) return reinterpret_cast<PFN_vkVoidFunction>(PFN_##real{ours})
  REPLACE(vkAllocateMemory, allocate);
  REPLACE(vkCmdPipelineBarrier, barrier_like(PFN_vkCmdPipelineBarrier{}));
  REPLACE(vkCreateComputePipelines, create_pipelines);
  REPLACE(vkCreateDevice, create_device);
  REPLACE(vkDestroyDevice, destroy_device);
  REPLACE(vkEndCommandBuffer, end_commands);
  REPLACE(vkFreeMemory, release);
  REPLACE(vkGetDeviceProcAddr, find_for_device);
  REPLACE(vkGetPhysicalDeviceFeatures2, get_features);
  REPLACE(vkQueueSubmit, submit);
  REPLACE(vkWaitForFences, wait);
  return nullptr;
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  const PFN_vkVoidFunction ours = replacement(name);
  return ours != nullptr ? ours : REAL(vkGetDeviceProcAddr)(device, name);
}

}  // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction ours = replacement(name);
  return ours != nullptr ? ours : REAL(vkGetInstanceProcAddr)(instance, name);
}

/// How many `devices` and `bytes` exist now, and how many `allocations`, `pipelines` and
/// `recordings` have been made.
extern "C" long faulty_vulkan_count(const char* what) {
  const std::lock_guard lock(mutex);
  const auto found = counts.find(what);
  return found != counts.end() ? found->second : 0;
}
