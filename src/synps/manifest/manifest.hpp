#pragma once

// What any package's `synps.toml` says. The tables that count only in the root are in
// deployment.hpp. All paths are absolute.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "synps/manifest/dependency.hpp"
#include "synps/manifest/facet.hpp"
#include "synps/manifest/toolchain_table.hpp"
#include "synps/manifest/value.hpp"
#include "synps/manifest/variable.hpp"

namespace Synps {

inline constexpr std::string_view kManifestName = "synps.toml";

struct Manifest {
  std::filesystem::path folder;
  std::string name;
  std::string version;
  std::filesystem::path source_folder;
  std::filesystem::path asset_folder;
  std::filesystem::path test_folder;
  /// Those that exist of the layout's and of `package.include_directories`.
  std::vector<std::filesystem::path> include_folders;
  std::vector<Dependency> dependencies;
  std::vector<Placed<std::string>> provided_capabilities;
  std::vector<Placed<std::string>> required_capabilities;
  std::vector<Facet> facets;
  std::vector<ToolchainTable> toolchains;
  std::vector<Variable> variables;
  std::map<std::string, std::filesystem::path> tuning_specs;  ///< By name.
};

/// Whether `name` is letters of any script, digits, `-` and `_`. It is then safe in file names, and
/// as the first part of a dotted name.
[[nodiscard]] bool is_package_name(std::string name);

/// Checks `document`, the manifest of the canonical `folder`.
[[nodiscard]] Manifest read_manifest(const Value& document, const std::filesystem::path& folder);

}  // namespace Synps
