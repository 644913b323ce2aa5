#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "synps/manifest/value.hpp"

namespace Synps {

enum class Domain { Graph, Orchestration, Native, Driver };

[[nodiscard]] std::string_view domain_name(Domain domain);
[[nodiscard]] std::optional<Domain> parse_domain(std::string_view name);

/// The settings that a facet hands to one that extends it.
struct FacetSettings {
  /// Here and in `library_directories`, a relative path is one in the toolchain's sysroot.
  std::vector<Placed<std::filesystem::path>> includes;
  std::vector<std::string> defines;
  std::vector<std::string> libraries;
  std::vector<Placed<std::filesystem::path>> library_directories;
  std::vector<std::string> exports;
  /// Each an absolute path, or a file name for the toolchain to find.
  std::vector<Placed<std::filesystem::path>> bundle;
  std::vector<Placed<std::string>> model_files;
};

/// A `[build.<domain>]` or `[build.<domain>.<label>]` table.
struct Facet {
  std::string name;  ///< Its label, else its domain's name.
  Place place;
  Domain domain = Domain::Graph;
  bool is_labelled = false;
  Placed<std::string> toolchain;  ///< A language, or the full name of a table.
  /// Files and folders. If absent, the layout's.
  std::optional<std::vector<Placed<std::filesystem::path>>> sources;
  std::string symbol_namespace;  ///< May be empty.
  std::string artifact;          ///< May be empty.
  std::vector<Placed<std::string>> uses;
  std::vector<Placed<std::string>> extends;
  FacetSettings settings;

  [[nodiscard]] bool is_archive() const { return artifact.ends_with(".a"); }
  /// Whether it is compiled for the deployment machine.
  [[nodiscard]] bool is_deployed() const {
    return domain == Domain::Native || domain == Domain::Driver;
  }
};

/// Checks the `[build]` table of the manifest in `folder`.
[[nodiscard]] std::vector<Facet> read_facets(const Value& build,
                                             const std::filesystem::path& folder);

/// The existing folder that `value` names, after expansion.
[[nodiscard]] std::filesystem::path read_folder(const Value& value,
                                                const std::filesystem::path& folder);

}  // namespace Synps
