#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "synps/manifest/manifest.hpp"

namespace Synps {

/// Where a package comes from, in words that do not depend on where the project lies. A package
/// that one from Git names by its path is from the same commit.
struct Origin {
  SourceType type = SourceType::Path;
  /// A folder relative to the root's, a URL, or a standard package's name.
  std::string location = ".";
  std::filesystem::path checkout;  ///< Only for Git. Its name is the commit.
  std::string subdir;              ///< Only for Git; may be empty.

  /// Such as `../codecs`, `standard` or `https://example.org/x.git#0123abcd`.
  [[nodiscard]] std::string title() const;
};

struct Package {
  Manifest manifest;
  std::map<std::string, const Package*> dependencies;  ///< By alias.
  /// For each capability that it requires, the package that provides it.
  std::map<std::string, const Package*> providers;
  Origin origin;
  Value document;
  std::set<std::string> git_requests;  ///< See `LockedPackage::requested`.
  /// Whether `[bindings]` has made it needless. It then has no facets and no include folders.
  bool is_left_out = false;
};

/// The aliases of `package`'s dependencies.
[[nodiscard]] std::vector<std::string> aliases_of(const Package& package);

}  // namespace Synps
