#pragma once

// What any package's `synps.toml` says. The tables that count only in the root are in
// deployment.hpp. All paths are absolute.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "synps/manifest/value.hpp"
#include "synps/manifest/variable.hpp"

namespace Synps {

inline constexpr std::string_view kManifestName = "synps.toml";

enum class Domain { Graph, Orchestration, Native };
enum class Language { C, Cpp };

[[nodiscard]] std::string_view domain_name(Domain domain);

/// The settings that a facet hands to one that extends it.
struct FacetSettings {
  std::vector<std::filesystem::path> includes;
  std::vector<std::string> defines;
  std::vector<std::string> libraries;
  std::vector<std::filesystem::path> library_directories;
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
  Language language = Language::Cpp;
  /// Files and folders. If absent, the layout's.
  std::optional<std::vector<Placed<std::filesystem::path>>> sources;
  std::string symbol_namespace;  ///< May be empty.
  std::vector<Placed<std::string>> extends;
  FacetSettings settings;
};

struct Dependency {
  std::string alias;
  Place place;
  std::filesystem::path folder;  ///< Empty for a standard package.
  std::string version;           ///< Only for a standard package.
};

struct Manifest {
  std::filesystem::path folder;
  std::string name;
  std::string version;
  std::filesystem::path source_folder;
  std::filesystem::path asset_folder;
  /// Those that exist of the layout's and of `package.include_directories`.
  std::vector<std::filesystem::path> include_folders;
  std::vector<Dependency> dependencies;
  std::vector<Facet> facets;
  std::vector<Variable> variables;
};

/// Checks `document`, the manifest of the canonical `folder`.
[[nodiscard]] Manifest read_manifest(const Value& document, const std::filesystem::path& folder);

}  // namespace Synps
