#pragma once

// Finds and opens devices. `device.hpp` is what they can do.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <asyncrt/thread_pool.hpp>
#include <mlrt/device.hpp>

namespace M {

struct DeviceOptions {
  /// For `local-task`: how many threads, the caller's included. 0 is `available_concurrency()`.
  std::size_t threads = 0;
  /// For `local-task`: a pool to share, in place of `threads`.
  std::shared_ptr<ThreadPool> pool;
};

class Driver {
 public:
  virtual ~Driver() = default;

  /// The scheme of its URIs, such as `local-task`.
  [[nodiscard]] virtual std::string_view name() const = 0;

  /// Empty if this machine has none.
  [[nodiscard]] virtual std::vector<DeviceInfo> devices() const = 0;

  /// `path` is what follows `://`. An option that does not apply is an error.
  [[nodiscard]] virtual std::shared_ptr<Device> open(std::string_view path,
                                                     const DeviceOptions& options) const = 0;
};

/// Drivers by name. Its `const` functions may be called from any thread.
class DriverRegistry {
 public:
  /// Holds the built-in drivers: `local-task` runs on a thread pool, `local-sync` on the caller;
  /// `vulkan` and `cuda` open their vendor's library only when their devices are asked for.
  DriverRegistry();

  /// Throws Diagnostic E3400 if the name is taken.
  void add(std::shared_ptr<const Driver> driver);

  /// Of the drivers, whether or not they have a device here.
  [[nodiscard]] std::vector<std::string> names() const;

  /// Asks every driver, and so loads the vendors' libraries.
  [[nodiscard]] std::vector<DeviceInfo> devices() const;

  /// Opens a new device, such as `local-task://`; the `://` is optional. It outlives the registry.
  ///
  /// Throws Diagnostic E3401 for an unknown driver, E3402 for an unknown path or a bad option,
  /// E3403 for a driver that is not built, E3404 to E3406 for a GPU that is absent, misnamed or
  /// unfit.
  [[nodiscard]] std::shared_ptr<Device> open(std::string_view uri,
                                             const DeviceOptions& options = {}) const;

 private:
  std::vector<std::shared_ptr<const Driver>> drivers_;
};

}  // namespace M
