#include "runtime/routing/backend.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/device_uri.hpp"
#include "mlrt/kernels/primitives.hpp"
#include "runtime/assets.hpp"
#include "runtime/driver/settings.hpp"
#include "runtime/names.hpp"

namespace Mln {
namespace {

constexpr Error kNoDriver{3401, "no driver for device `{}`"};

std::span<const std::uint8_t> code_of(const DriverLibrary& driver,
                                      const std::vector<Package::NamedFile>& assets) {
  if (driver.asset().empty()) return {};
  const auto asset = std::ranges::find(assets, driver.asset(), &Package::NamedFile::name);
  if (asset == assets.end()) {
    refuse_asset(driver.asset(), list_names(assets, &Package::NamedFile::name));
  }
  return asset->contents.bytes();
}

}  // namespace

Backend::Backend(Devices& devices, const Package::Contents& contents, BackendSettings settings)
    : devices_(devices),
      contents_(contents),
      settings_(std::move(settings)),
      calls_(devices.calls(uri())) {
  if (!is_external_device(uri()) || !settings_.table) return;
  try {
    driver_ = load_driver();
  } catch (const Diagnostic&) {
    return;  // Another backend may do. If this one is wanted, `open` reports the same.
  }
  configure_driver(*driver_, settings_);
}

std::unique_ptr<DriverLibrary> Backend::load_driver() const {
  std::optional<Diagnostic> unloadable;
  std::vector<std::string> others;
  for (const Package::Provider& packed : contents_.drivers) {
    try {
      auto driver = std::make_unique<DriverLibrary>(packed);
      if (others.emplace_back(driver->device()) == backend_of(uri())) return driver;
    } catch (const Diagnostic& failure) {
      if (!unloadable) unloadable = failure;
    }
  }
  raise(unloadable.value_or(
      diagnostic(kNoDriver, uri()).with_help("the artifact's drivers are: " + list_names(others))));
}

void Backend::open() {
  const std::scoped_lock lock(mutex_);
  if (device_ && !is_lost(*device_)) return;
  if (is_external_device(uri())) return open_external();
  if (kernels_.empty()) set_kernels({});
  device_ = devices_.shared(uri());
}

std::shared_ptr<M::Device> Backend::device() const {
  const std::scoped_lock lock(mutex_);
  return device_;
}

void Backend::set_kernels(std::vector<M::KernelPrimitive> own) {
  const std::vector<M::KernelPrimitive> cpu = M::Kernels::standard_primitives();
  local_names_.resize(cpu.size());
  for (std::size_t i = 0; i < cpu.size(); ++i) {
    local_names_[i] = message("{}{}", kLocalKernelPrefix, cpu[i].name);
    own.insert(own.end(), {cpu[i], {local_names_[i], cpu[i].function, cpu[i].user_data}});
  }
  kernels_ = std::move(own);
}

void Backend::open_external() {
  if (!driver_) {
    auto driver = load_driver();
    configure_driver(*driver, settings_);
    driver_ = std::move(driver);
  }
  auto external = std::make_unique<ExternalDevice>(*driver_, code_of(*driver_, contents_.assets));
  if (device_) return;  // A warning's handler has opened it meanwhile.
  set_kernels(external->kernels());
  // On the shared pool, a call that waits for the driver would keep `local` from its workers.
  device_ = devices_.separate_cpu();
  external_ = std::move(external);
}

}  // namespace Mln
