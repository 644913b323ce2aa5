#pragma once

// `synps.lock`: what a manifest resolved to. It is TOML, with `version = 1` and then a
// `[[package]]` or a `[[model]]` for each of the structs below, sorted by name. Empty keys are left
// out. Nothing in it depends on where the project lies.

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace Synps {

struct LockedPackage {
  std::string version;
  std::string source;  ///< `path`, `git` or `standard`.
  std::string location;
  std::string subdir;
  std::string revision;
  std::string hash;
  /// Each `<url>#<reference>` of a manifest that stays with `revision`.
  std::set<std::string> requested;
  std::set<std::string> dependencies;  ///< Their names.

  bool operator==(const LockedPackage&) const = default;
};

struct LockedModel {
  std::string revision;
  /// The manifest's strings with `${V}` in them that have named it. While one of those is there,
  /// the entry stays, even if the environment selects something else for a time.
  std::set<std::string> requested;

  bool operator==(const LockedModel&) const = default;
};

struct Lock {
  std::map<std::string, LockedPackage> packages;  ///< By name.
  std::map<std::string, LockedModel> models;      ///< By `HubName::snapshot`.

  bool operator==(const Lock&) const = default;
};

/// Nothing if there is no such file. Throws Diagnostic E501 or E502.
[[nodiscard]] std::optional<Lock> read_lock(const std::filesystem::path& file);

/// Replaces `file` at once.
void write_lock(const std::filesystem::path& file, const Lock& lock);

/// Whether `text` is the full name of a commit.
[[nodiscard]] bool is_commit(std::string_view text);

}  // namespace Synps
