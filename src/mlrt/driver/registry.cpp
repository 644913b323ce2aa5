#include <mlrt/driver.hpp>

#include <utility>

#include "mlrt/driver/cpu/driver.hpp"
#include "mlrt/driver/cuda/driver.hpp"
#include "mlrt/driver/errors.hpp"
#include "mlrt/driver/vulkan/driver.hpp"

namespace M {
namespace {

/// Keeps the name of a driver that a build option has left out.
class OmittedDriver final : public Driver {
 public:
  OmittedDriver(std::string_view name, std::string_view option) : name_(name), option_(option) {}

  std::string_view name() const override { return name_; }
  std::vector<DeviceInfo> devices() const override { return {}; }
  std::shared_ptr<Device> open(std::string_view, const DeviceOptions&) const override {
    Mln::raise(Mln::diagnostic(DriverErrors::kNotBuilt, name_)
                   .with_help(Mln::message("build it with the CMake option `-D{}=ON`", option_)));
  }

 private:
  std::string_view name_;
  std::string_view option_;
};

}  // namespace

DriverRegistry::DriverRegistry() : drivers_{Cpu::task_driver(), Cpu::sync_driver()} {
#ifdef MLN_ENABLE_VULKAN
  drivers_.push_back(Vulkan::driver());
#else
  drivers_.push_back(std::make_shared<OmittedDriver>("vulkan", "MLN_ENABLE_VULKAN"));
#endif
#ifdef MLN_ENABLE_CUDA
  drivers_.push_back(Cuda::driver());
#else
  drivers_.push_back(std::make_shared<OmittedDriver>("cuda", "MLN_ENABLE_CUDA"));
#endif
}

void DriverRegistry::add(std::shared_ptr<const Driver> driver) {
  for (const auto& known : drivers_) {
    if (known->name() == driver->name()) Mln::raise(DriverErrors::kNameTaken, driver->name());
  }
  drivers_.push_back(std::move(driver));
}

std::vector<std::string> DriverRegistry::names() const {
  std::vector<std::string> all;
  all.reserve(drivers_.size());
  for (const auto& driver : drivers_) all.emplace_back(driver->name());
  return all;
}

std::vector<DeviceInfo> DriverRegistry::devices() const {
  std::vector<DeviceInfo> all;
  for (const auto& driver : drivers_) {
    for (DeviceInfo& device : driver->devices()) all.push_back(std::move(device));
  }
  return all;
}

std::shared_ptr<Device> DriverRegistry::open(std::string_view uri,
                                             const DeviceOptions& options) const {
  constexpr std::string_view kSeparator = "://";
  const std::string_view scheme = uri.substr(0, uri.find(kSeparator));
  const std::string_view path = scheme == uri ? "" : uri.substr(scheme.size() + kSeparator.size());
  std::string known;
  for (const auto& driver : drivers_) {
    if (driver->name() == scheme) return driver->open(path, options);
    known += Mln::message("{}`{}`", known.empty() ? "" : ", ", driver->name());
  }
  Mln::raise(Mln::diagnostic(DriverErrors::kUnknownDriver, uri).with_help("use one of " + known));
}

}  // namespace M
