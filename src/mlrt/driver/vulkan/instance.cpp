#include "mlrt/driver/vulkan/instance.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "mlrt/driver/errors.hpp"

namespace M::Vulkan {
namespace {

[[noreturn]] void raise_absent(std::string_view cause) {
  Mln::raise(
      Mln::diagnostic(DriverErrors::kAbsent, "vulkan", "", cause)
          .with_help("install the Vulkan loader and the GPU's driver (on Debian, `libvulkan1` "
                     "and `mesa-vulkan-drivers`), or use another device"));
}

/// Vulkan's lists are asked for twice: for their length, and then for their contents.
template <typename T, typename Function, typename... Arguments>
std::vector<T> list_of(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> all(count);
  if (count != 0) function(arguments..., &count, all.data());
  all.resize(count);
  return all;
}

int rank_of(const PhysicalDevice& device) {
  constexpr std::array kPreferred{VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                  VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                  VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, VK_PHYSICAL_DEVICE_TYPE_CPU};
  return std::ranges::find(kPreferred, device.properties.deviceType) - kPreferred.begin();
}

}  // namespace

std::vector<std::pair<const char*, VkBool32*>> Features::required() {
  return {{"shaderFloat16", &v12.shaderFloat16},
          {"shaderInt8", &v12.shaderInt8},
          {"shaderInt16", &core.features.shaderInt16},
          {"shaderInt64", &core.features.shaderInt64},
          {"storageBuffer8BitAccess", &v12.storageBuffer8BitAccess},
          {"storageBuffer16BitAccess", &v11.storageBuffer16BitAccess}};
}

Instance::Instance() {
  // Never closed: drivers leave threads and exit handlers behind.
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = loader != nullptr ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr;
  if (entry == nullptr) raise_absent(dlerror());
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "MLRT",
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  if (const VkResult result = create(&info, nullptr, &handle_); result != VK_SUCCESS) {
    raise_absent(describe("vkCreateInstance", result));
  }
  // The loader unloads the drivers with the last instance, and each time they leak their static
  // data. This one is never destroyed, and nothing uses it.
  [[maybe_unused]] static const VkResult kept_loaded = [&] {
    VkInstance keeper = VK_NULL_HANDLE;
    return create(&info, nullptr, &keeper);
  }();
#define MLN_FIND(name) api_.name = reinterpret_cast<PFN_##name>(find(handle_, #name));
  MLN_VULKAN_INSTANCE_FUNCTIONS(MLN_FIND)
#undef MLN_FIND
}

PhysicalDevice Instance::best_device() const {
  std::vector<PhysicalDevice> devices;
  for (VkPhysicalDevice handle :
       list_of<VkPhysicalDevice>(api_.vkEnumeratePhysicalDevices, handle_)) {
    if (handle == VK_NULL_HANDLE) continue;  // The second call has failed.
    PhysicalDevice device{handle};
    api_.vkGetPhysicalDeviceProperties(handle, &device.properties);
    devices.insert(std::ranges::upper_bound(devices, rank_of(device), {}, rank_of), device);
  }
  if (devices.empty()) raise_absent("no Vulkan driver has found a GPU");
  for (PhysicalDevice& device : devices) {
    if (examine(device).empty()) return device;
  }
  PhysicalDevice& first = devices.front();
  Mln::raise(Mln::diagnostic(DriverErrors::kUnfit, "vulkan://", first.info().name, examine(first))
                 .with_help("update the GPU's driver, or use another device"));
}

std::string Instance::examine(PhysicalDevice& device) const {
  if (device.properties.apiVersion < VK_API_VERSION_1_2) return "Vulkan 1.2";
  std::string lacking;
  const auto require = [&](bool is_there, std::string_view what) {
    if (!is_there) lacking += Mln::message("{}{}", lacking.empty() ? "" : ", ", what);
  };

  Features features;
  api_.vkGetPhysicalDeviceFeatures2(device.handle, &features.core);
  for (const auto& [name, flag] : features.required()) require(*flag, Mln::message("`{}`", name));

  const auto extensions = list_of<VkExtensionProperties>(api_.vkEnumerateDeviceExtensionProperties,
                                                         device.handle, nullptr);
  require(std::ranges::any_of(extensions,
                              [](const VkExtensionProperties& each) {
                                return each.extensionName ==
                                       std::string_view(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
                              }),
          "`" VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME "`");

  const auto families = list_of<VkQueueFamilyProperties>(
      api_.vkGetPhysicalDeviceQueueFamilyProperties, device.handle);
  const auto family = std::ranges::find_if(
      families, [](const auto& each) { return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
  require(family != families.end(), "a compute queue");

  const VkPhysicalDeviceLimits& limits = device.properties.limits;
  require(limits.minStorageBufferOffsetAlignment <= kBufferAlignment,
          Mln::message("a `minStorageBufferOffsetAlignment` of {} or less", kBufferAlignment));
  if (!lacking.empty()) return lacking;

  VkPhysicalDevicePushDescriptorPropertiesKHR pushed{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                         &pushed};
  VkPhysicalDeviceFloatControlsProperties floats{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, &v11};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &floats};
  api_.vkGetPhysicalDeviceProperties2(device.handle, &properties);
  api_.vkGetPhysicalDeviceMemoryProperties(device.handle, &device.memory);
  device.keeps_special_floats = floats.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE;
  device.max_allocation_bytes = v11.maxMemoryAllocationSize;
  device.max_bindings =
      std::min(pushed.maxPushDescriptors, limits.maxPerStageDescriptorStorageBuffers);
  device.queue_family = family - families.begin();
  device.timestamp_bits = family->timestampValidBits;
  return {};
}

}  // namespace M::Vulkan
