#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/device.hpp>

#include "runtime/configuration.hpp"
#include "runtime/driver/device.hpp"
#include "runtime/routing/devices.hpp"

namespace Mln {

/// One device as one artifact has it: a built-in one, or that of a driver which it brings. Any
/// thread may use it.
class Backend {
 public:
  /// Opens nothing, but an external driver checks the table of `settings`, if there is one, and
  /// this throws as `configure_driver`. The first two must outlive this object.
  Backend(Devices& devices, const Package::Contents& contents, BackendSettings settings);

  [[nodiscard]] const std::string& uri() const { return settings_.uri; }
  /// As `Devices::calls`.
  [[nodiscard]] std::atomic<unsigned>& calls() const { return calls_; }

  /// Does nothing if it is open, and not lost. Throws Diagnostic if this machine cannot use it.
  void open();

  /// Once it is open: what runs a graph's generated code, and the kernels that this calls.
  [[nodiscard]] std::shared_ptr<M::Device> device() const;
  [[nodiscard]] const std::vector<M::KernelPrimitive>& kernels() const { return kernels_; }

 private:
  [[nodiscard]] std::unique_ptr<DriverLibrary> load_driver() const;
  void open_external();
  /// `own`, and then the standard ones: under their names, and under those by which a split graph
  /// keeps a call on the CPU. The first of a name is the one that a graph gets.
  void set_kernels(std::vector<M::KernelPrimitive> own);

  Devices& devices_;
  const Package::Contents& contents_;
  BackendSettings settings_;
  std::atomic<unsigned>& calls_;
  // A warning handler that runs meanwhile may load the artifact too.
  mutable std::recursive_mutex mutex_;
  std::unique_ptr<DriverLibrary> driver_;  // configured
  std::unique_ptr<ExternalDevice> external_;
  std::vector<std::string> local_names_;
  std::vector<M::KernelPrimitive> kernels_;
  std::shared_ptr<M::Device> device_;  // set last, since it says that all else is
};

}  // namespace Mln
