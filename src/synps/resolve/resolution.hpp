#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "synps/console.hpp"
#include "synps/installation.hpp"
#include "synps/resolve/lock.hpp"
#include "synps/resolve/package.hpp"

namespace Synps {

struct ResolveOptions {
  bool offline = false;
  bool locked = false;   ///< Fail rather than change the lock.
  bool refresh = false;  ///< Disregard the revisions in the lock.
};

/// A root package and all that it depends on, with capabilities bound and variables set. The
/// packages point at each other, so those of a copy would lead back to the original.
struct Resolution {
  /// The root, then the others in the order in which manifests first name them.
  std::deque<Package> packages;
  /// Named after the manifest, so that each deployment in a folder has its own.
  std::filesystem::path lock_file;
  /// As it was found.
  std::optional<Lock> lock;
};

/// Reads `manifest` and those of its dependencies, and fetches what the Git cache lacks. It writes
/// nothing in the project.
[[nodiscard]] Resolution resolve(const std::filesystem::path& manifest,
                                 const Installation& installation, const ResolveOptions& options,
                                 Console& console);

/// The names of the standard packages, sorted.
[[nodiscard]] std::vector<std::string> standard_package_names(const Installation& installation);

/// Throws Diagnostic E503.
[[noreturn]] void refuse_lock_change(const std::string& change, const Place* place = nullptr);

}  // namespace Synps
