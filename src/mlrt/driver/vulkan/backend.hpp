#pragma once

#include <mutex>

#include "mlrt/driver/gpu/backend.hpp"
#include "mlrt/driver/vulkan/instance.hpp"

namespace M::Vulkan {

/// Owns an object of a VkDevice.
template <typename Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy) : handle_(handle, {device, destroy}) {}

  [[nodiscard]] Handle get() const { return handle_.get(); }

 private:
  struct Deleter {
    void operator()(Handle handle) const { destroy(device, handle, nullptr); }

    VkDevice device;
    Destroy destroy;
  };

  std::unique_ptr<std::remove_pointer_t<Handle>, Deleter> handle_;
};

/// A VkDevice with one queue, which all Streams share.
class VulkanBackend final : public Gpu::Backend {
 public:
  VulkanBackend(std::unique_ptr<Instance> instance, const PhysicalDevice& physical);
  ~VulkanBackend() override { api_.vkDestroyDevice(device_, nullptr); }

  std::unique_ptr<Gpu::Block> allocate(std::size_t size, bool is_host_visible) override;
  Gpu::ExecutableFile read_executable(std::span<const std::uint8_t> file) override;
  std::pair<std::span<const std::uint8_t>, std::string_view> code_of(
      const GpuKernel& kernel) override;
  std::unique_ptr<Gpu::Module> load_module(std::span<const std::uint8_t> code) override;
  std::unique_ptr<Gpu::Stream> create_stream() override;

  [[nodiscard]] const DeviceApi& api() const { return api_; }
  [[nodiscard]] VkDevice device() const { return device_; }
  [[nodiscard]] const PhysicalDevice& physical() const { return physical_; }

  /// Throws the diagnostic for a `result` that is an error.
  void check(const char* call, VkResult result);

  /// Calls a function of the form of `vkCreateFence`.
  template <typename Info, typename Handle>
  [[nodiscard]] Owned<Handle> create(const char* call,
                                     VkResult (*make)(VkDevice, const Info*,
                                                      const VkAllocationCallbacks*, Handle*),
                                     typename Owned<Handle>::Destroy destroy,
                                     const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    check(call, make(device_, &info, nullptr, &handle));
    return {device_, handle, destroy};
  }

  void submit(VkCommandBuffer commands, VkFence fence);

 private:
  [[nodiscard]] std::uint32_t memory_type(std::uint32_t allowed, bool is_host_visible) const;

  std::unique_ptr<Instance> instance_;
  PhysicalDevice physical_;
  VkDevice device_ = VK_NULL_HANDLE;
  DeviceApi api_;
  std::mutex queue_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
};

}  // namespace M::Vulkan
