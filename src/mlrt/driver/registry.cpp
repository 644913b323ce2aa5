#include <mlrt/driver.hpp>

#include <utility>

#include "mlrt/driver/cpu/driver.hpp"
#include "mlrt/driver/errors.hpp"

namespace M {

DriverRegistry::DriverRegistry() : drivers_{Cpu::task_driver(), Cpu::sync_driver()} {}

void DriverRegistry::add(std::shared_ptr<const Driver> driver) {
  for (const auto& known : drivers_) {
    if (known->name() == driver->name()) Mln::raise(DriverErrors::kNameTaken, driver->name());
  }
  drivers_.push_back(std::move(driver));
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
  std::string names;
  for (const auto& driver : drivers_) {
    if (driver->name() == scheme) return driver->open(path, options);
    names += Mln::message("{}`{}`", names.empty() ? "" : ", ", driver->name());
  }
  Mln::raise(Mln::diagnostic(DriverErrors::kUnknownDriver, uri).with_help("use one of " + names));
}

}  // namespace M
