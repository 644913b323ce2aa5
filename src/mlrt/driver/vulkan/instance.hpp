#pragma once

#include <memory>
#include <vector>

#include <mlrt/device.hpp>

#include "mlrt/driver/vulkan/api.hpp"

namespace M::Vulkan {

/// The features that compiled graphs use, chained as Vulkan takes them.
struct Features {
  Features() = default;
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  /// Each one's name and flag.
  [[nodiscard]] std::vector<std::pair<const char*, VkBool32*>> required();

  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

struct PhysicalDevice {
  [[nodiscard]] DeviceInfo info() const { return {"vulkan", "", properties.deviceName}; }

  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  VkDeviceSize max_allocation_bytes;
  std::uint32_t max_bindings;
  std::uint32_t queue_family;
  std::uint32_t timestamp_bits;
  bool keeps_special_floats;
};

/// The loader, and the drivers that it has found.
class Instance {
 public:
  /// Throws E3404 if there is no loader or no driver.
  Instance();
  ~Instance() { api_.vkDestroyInstance(handle_, nullptr); }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  [[nodiscard]] const InstanceApi& api() const { return api_; }

  /// Of those that can run graphs: a discrete GPU, or else an integrated one, or else any.
  /// Throws E3404 if there is no device, and E3406 if none is fit.
  [[nodiscard]] PhysicalDevice best_device() const;

 private:
  /// Fills in `device` beyond its handle and properties. Returns what it lacks, if anything.
  [[nodiscard]] std::string examine(PhysicalDevice& device) const;

  VkInstance handle_ = VK_NULL_HANDLE;
  InstanceApi api_;
};

}  // namespace M::Vulkan
