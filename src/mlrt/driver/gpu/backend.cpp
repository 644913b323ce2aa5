#include "mlrt/driver/gpu/backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "mlrt/driver/errors.hpp"

namespace M::Gpu {
namespace {

/// Shared by all Runtimes, as an `atexit` function takes no argument. Without it, a host's static
/// Runtime would call into a vendor's library that has shut down.
std::atomic<bool> is_exiting{false};

}  // namespace

Backend::Backend(DeviceInfo info, const Capabilities& capabilities)
    : info_(std::move(info)), capabilities_(capabilities), process_(getpid()) {
  // Registered after the vendor's own handlers, so it runs before them, and before the destructor
  // of any static object of the host's that is older than this device.
  std::atexit([] { is_exiting = true; });
}

bool Backend::is_abandoned() const {
  return is_exiting || getpid() != process_;
}

void Backend::require_usable() const {
  const auto raise = [&](std::string_view cause, const char* help) {
    Mln::raise(Mln::diagnostic(DriverErrors::kDeviceLost, info_.uri(), cause).with_help(help));
  };
  if (is_lost_) raise(loss_, "load the application again; what the device held is gone");
  if (is_exiting) raise("the process is exiting", "end all calls before `exit`");
  if (is_abandoned()) {
    raise("it was opened before `fork`", "open it in the child alone, or start a new program");
  }
}

void Backend::raise_lost(const std::string& cause) {
  std::call_once(first_loss_, [&] { loss_ = cause; });
  is_lost_ = true;
  require_usable();
  __builtin_unreachable();
}

void Backend::raise_out_of_memory(std::string_view cause) const {
  Mln::raise(Mln::diagnostic(DriverErrors::kOutOfDeviceMemory, info_.uri(), cause)
                 .with_help("use a smaller input or smaller weights, or close other Sessions"));
}

void Backend::raise_failed(std::string_view cause) const {
  Mln::raise(Mln::diagnostic(DriverErrors::kVendorFailed, info_.uri(), cause)
                 .with_help("update the GPU's driver, or use another device"));
}

void Backend::raise_past_limit(std::string_view what, std::string_view limit) const {
  Mln::raise(Mln::diagnostic(DriverErrors::kPastDeviceLimit, what, info_.uri(), limit)
                 .with_help("use smaller tensors, or another device"));
}

}  // namespace M::Gpu
