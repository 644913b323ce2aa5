#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "base/file_descriptor.hpp"
#include "synps/manifest/deployment.hpp"
#include "synps/resolve/resolution.hpp"

namespace Synps {

/// The absolute path of `named`, or if that is empty, of the nearest `synps.toml`.
[[nodiscard]] std::filesystem::path find_manifest(const std::filesystem::path& named);

/// Waits until no other `synps` builds or edits the project in `folder`, and keeps it so. Child
/// processes inherit the lock, so those of a killed build finish before the next one starts.
class ProjectGuard {
 public:
  ProjectGuard(const std::filesystem::path& folder, Console& console);
  ProjectGuard(const ProjectGuard&) = delete;
  ProjectGuard& operator=(const ProjectGuard&) = delete;
  /// Takes the lock from the children too: a compiler cache's server may live on.
  ~ProjectGuard();

 private:
  Mln::FileDescriptor folder_;
};

/// A root package that can be deployed: resolved, checked, and with its lock up to date.
class Project {
 public:
  /// `manifest` comes from `find_manifest`.
  Project(const std::filesystem::path& manifest, const Installation& installation,
          const ResolveOptions& options, Console& console);
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  /// The root, then the others in the order in which manifests first name them.
  [[nodiscard]] const std::deque<Package>& packages() const { return resolution_.packages; }
  [[nodiscard]] const Package& root() const { return packages().front(); }
  [[nodiscard]] const std::filesystem::path& folder() const { return root().manifest.folder; }
  [[nodiscard]] const Deployment& deployment() const { return deployment_; }
  /// The package that `[entrypoint]` chooses.
  [[nodiscard]] const Package& entry() const { return *entry_; }
  /// The locked commit of a source of `deployment()`.
  [[nodiscard]] const std::string& commit_of(const HubName& name) const {
    return lock_.models.at(name.snapshot()).revision;
  }

  /// `path` for a program that runs in `folder()`. As far as possible the result does not depend on
  /// where the project is, and leaves out characters that tools treat specially.
  [[nodiscard]] std::string spell(const std::filesystem::path& path) const;

 private:
  void choose_entry();

  Resolution resolution_;
  Deployment deployment_;
  const Package* entry_ = nullptr;
  Lock lock_;
};

}  // namespace Synps
