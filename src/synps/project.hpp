#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>

#include "synps/manifest/deployment.hpp"
#include "synps/manifest/manifest.hpp"

namespace Synps {

struct Package {
  Manifest manifest;
  std::map<std::string, const Package*> dependencies;  ///< By alias.
};

/// The absolute path of `named`, or if that is empty, of the nearest `synps.toml`.
[[nodiscard]] std::filesystem::path find_manifest(const std::filesystem::path& named);

/// A root package with all that it depends on, checked, and with its variables set.
class Project {
 public:
  /// `manifest` comes from `find_manifest`.
  Project(const std::filesystem::path& manifest, std::filesystem::path standard_packages);
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  /// The root, then the others in the order in which manifests first name them.
  [[nodiscard]] const std::deque<Package>& packages() const { return packages_; }
  [[nodiscard]] const Package& root() const { return packages_.front(); }
  [[nodiscard]] const std::filesystem::path& folder() const { return root().manifest.folder; }
  [[nodiscard]] const Deployment& deployment() const { return deployment_; }
  /// The package that `[entrypoint]` chooses.
  [[nodiscard]] const Package& entry() const { return *entry_; }

  /// `path` for a program that runs in `folder()`. As far as possible the result does not depend on
  /// where the project is, and leaves out characters that tools treat specially.
  [[nodiscard]] std::string spell(const std::filesystem::path& path) const;

 private:
  void resolve(std::vector<Package*>& chain);
  Package& load(const Dependency& dependency, std::vector<Package*>& chain);
  void set_variables(const Value& document);
  void choose_entry();

  std::filesystem::path standard_packages_;
  std::deque<Package> packages_;
  Deployment deployment_;
  const Package* entry_ = nullptr;
};

/// The aliases of `package`'s dependencies.
[[nodiscard]] std::vector<std::string> aliases_of(const Package& package);

}  // namespace Synps
