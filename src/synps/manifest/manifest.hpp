#pragma once

// What any package's `synps.toml` says. The tables that count only in the root are in
// deployment.hpp. All paths are absolute.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "synps/manifest/facet.hpp"
#include "synps/manifest/toolchain_table.hpp"
#include "synps/manifest/value.hpp"
#include "synps/manifest/variable.hpp"

namespace Synps {

inline constexpr std::string_view kManifestName = "synps.toml";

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
  std::vector<ToolchainTable> toolchains;
  std::vector<Variable> variables;
};

/// Checks `document`, the manifest of the canonical `folder`.
[[nodiscard]] Manifest read_manifest(const Value& document, const std::filesystem::path& folder);

}  // namespace Synps
