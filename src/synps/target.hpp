#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "synps/project.hpp"
#include "synps/toolchain.hpp"

namespace Synps {

/// A facet as it is built: with what it absorbs from the facets that it extends, the include
/// folders of its package and of all below it, and its variables.
struct Target {
  const Package* package;
  const Facet* facet;
  std::map<std::filesystem::path, Language> sources;  ///< For Rust, one `Cargo.toml`.
  FacetSettings settings;
  std::vector<Placed<const Facet*>> uses;
  /// Its own and all below it.
  std::vector<const Package*> packages;
  /// It is there for other facets to link: an archive, or a shared library that is no provider.
  bool is_library = false;
  Toolchain toolchain;

  /// Unique in the project, and usable as a file name.
  [[nodiscard]] std::string id() const { return package->manifest.name + "." + facet->name; }
  /// Such as `llama (graph)`.
  [[nodiscard]] std::string title() const {
    return package->manifest.name + " (" + facet->name + ")";
  }
  /// The name of the file that it is built into.
  [[nodiscard]] std::string output_name() const;
  /// Whether its `libraries` name the output of `other`, or that is an archive of its kind of code.
  [[nodiscard]] bool links(const Target& other) const;
};

/// Whether what `target` lists in ENTRYPOINTS is offered to the host: the root decides that.
[[nodiscard]] bool is_public(const Target& target, const Project& project);

/// One target, as yet without a toolchain, for each facet that an artifact needs. Their `uses` are
/// among them, and have no cycle. They point into `project`.
[[nodiscard]] std::vector<Target> plan_targets(const Project& project);

}  // namespace Synps
