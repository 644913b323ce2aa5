#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <mln/runtime/runtime.hpp>
#include <mlrt/driver.hpp>

#include "runtime/artifact_cache.hpp"
#include "runtime/configuration.hpp"

namespace Mln::Detail {

/// What a Runtime and its Sessions share. Any thread may use it.
class RuntimeCore {
 public:
  explicit RuntimeCore(const Runtime::Options& options);

  [[nodiscard]] const Configuration& configuration() const { return configuration_; }
  [[nodiscard]] const M::DriverRegistry& drivers() const { return devices_.drivers(); }

  /// Throws Diagnostic E3056 unless `backend` is empty, built in or in the configuration.
  void check_backend(std::string_view backend) const;
  /// Throws Diagnostic E3001 if the host asked for threads that `backend` cannot use.
  void check_threads(std::string_view backend) const;

  [[nodiscard]] ArtifactCache& artifacts() { return artifacts_; }

 private:
  Runtime::Options options_;
  Configuration configuration_;
  Devices devices_;
  ArtifactCache artifacts_{configuration_, devices_};
};

}  // namespace Mln::Detail
