#include "mlrt/driver/vulkan/driver.hpp"

#include "mlrt/driver/errors.hpp"
#include "mlrt/driver/gpu/device.hpp"
#include "mlrt/driver/vulkan/backend.hpp"

namespace M::Vulkan {
namespace {

class VulkanDriver final : public Driver {
 public:
  std::string_view name() const override { return "vulkan"; }

  std::vector<DeviceInfo> devices() const override {
    try {
      return {Instance().best_device().info()};
    } catch (const Mln::Diagnostic&) {
      return {};  // `open` says why.
    }
  }

  std::shared_ptr<Device> open(std::string_view path, const DeviceOptions& options) const override {
    if (!path.empty() && path != "0") {
      Mln::raise(
          Mln::diagnostic(DriverErrors::kBadOrdinal, name(), path,
                          "`vulkan` accepts only ordinal 0")
              .with_help("use `vulkan://`; `VK_DRIVER_FILES` limits it to one vendor's GPUs"));
    }
    Gpu::refuse_options(name(), path, options);
    auto instance = std::make_unique<Instance>();
    const PhysicalDevice physical = instance->best_device();
    return Gpu::create_device(std::make_unique<VulkanBackend>(std::move(instance), physical));
  }
};

}  // namespace

std::shared_ptr<const Driver> driver() {
  return std::make_shared<VulkanDriver>();
}

}  // namespace M::Vulkan
