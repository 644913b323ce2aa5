#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "synps/project.hpp"

namespace Synps {

/// A facet as it is built: with what it absorbs from the facets that it extends, the include
/// folders of its package and of all below it, and its variables.
struct Target {
  const Package* package;
  const Facet* facet;
  std::map<std::filesystem::path, Language> sources;
  FacetSettings settings;

  /// Unique in the project, and usable as a file name.
  [[nodiscard]] std::string id() const { return package->manifest.name + "." + facet->name; }
  /// Such as `llama (graph)`.
  [[nodiscard]] std::string title() const {
    return package->manifest.name + " (" + facet->name + ")";
  }
};

/// One target for each facet that no other extends. They point into `project`.
[[nodiscard]] std::vector<Target> plan_targets(const Project& project);

}  // namespace Synps
