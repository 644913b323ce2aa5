#include "synps/resolve/resolution.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "synps/manifest/source.hpp"
#include "synps/resolve/capabilities.hpp"
#include "synps/resolve/git.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxDependencyDepth = 256;

/// `path` as seen from where `base` is relative to, with no regard to the disk.
std::string join(const fs::path& base, const fs::path& path) {
  const fs::path joined = (base / path).lexically_normal();
  return joined.has_filename() ? joined : joined.parent_path();
}

/// `0.1` stands for every `0.1.x`.
void check_version(const Dependency& dependency, const Manifest& manifest) {
  if ((manifest.version + ".").starts_with(dependency.version + ".")) return;
  dependency.place.fail(
      diagnostic(kNoStandardVersion, dependency.alias, manifest.version, dependency.version),
      message("write `version = \"{}\"`", manifest.version));
}

/// Where a dependency leads.
struct Location {
  fs::path folder;
  Origin origin;
  std::string git_request;
};

/// The folder `path` of the checkout of `origin`. Links may not lead out of it either.
Location locate_in_checkout(Origin origin, const fs::path& path,
                            const Placed<std::string>& written) {
  const fs::path folder = path_in(origin.checkout, path);
  const fs::path subdir = folder.lexically_relative(origin.checkout);
  if (*subdir.begin() == "..") {
    written.place.fail(diagnostic(kLeavesCheckout, written.value),
                       "name a folder of the same repository");
  }
  origin.subdir = subdir == "." ? "" : subdir;
  return {folder, std::move(origin)};
}

/// Walks the dependencies depth first, and loads each folder once.
class Loader {
 public:
  Loader(const Installation& installation, const ResolveOptions& options, Console& console,
         Resolution& resolution)
      : installation_(installation), options_(options), console_(console), resolution_(resolution) {
    if (!resolution.lock || options.refresh) return;
    for (const auto& [name, package] : resolution.lock->packages) {
      for (const std::string& request : package.requested) commits_[request] = package.revision;
    }
  }

  void load_root(const fs::path& manifest) {
    load_dependencies(add({manifest.parent_path()}, read_toml(manifest, manifest.filename())));
  }

  void set_variables() {
    const Package& root = resolution_.packages.front();
    for (const Value& table : root.document.table_at("packages")) {
      const auto dependency = root.dependencies.find(table.key);
      if (dependency == root.dependencies.end()) {
        table.key_place.fail(diagnostic(kUnknownAlias, table.key),
                             root.dependencies.empty()
                                 ? "add it to `[dependencies]`, or remove this table"
                                 : suggestion(table.key, aliases_of(root)));
      }
      set_variables(by_name_.at(dependency->second->manifest.name)->manifest, table);
    }
  }

 private:
  struct Node {
    Package* package;
    bool is_open = true;     ///< On the way from the root to the package being loaded.
    std::size_t height = 0;  ///< Of the longest chain of dependencies below it.
  };

  static void set_variables(Manifest& manifest, const Value& table) {
    std::unordered_map<std::string, Variable*> variables;
    std::vector<std::string> names;
    for (Variable& variable : manifest.variables) {
      variables[names.emplace_back(variable.name())] = &variable;
    }
    for (const Value& setting : table.table()) {
      if (names.empty()) {
        setting.key_place.fail(diagnostic(kNoVariables, manifest.name), "remove it");
      }
      if (!variables.contains(setting.key)) {
        setting.key_place.fail(diagnostic(kUnknownVariable, manifest.name, setting.key),
                               suggestion(setting.key, names));
      }
      variables[setting.key]->set(setting);
    }
  }

  Node& add(const Location& location, Value document) {
    Package& package = resolution_.packages.emplace_back();
    package.manifest = read_manifest(document, location.folder);
    package.origin = location.origin;
    package.document = std::move(document);
    by_name_.emplace(package.manifest.name, &package);
    return by_folder_.emplace(location.folder, Node{&package}).first->second;
  }

  void load_dependencies(Node& node) {
    Package& package = *node.package;
    chain_.push_back(&package);
    for (const Dependency& dependency : package.manifest.dependencies) {
      const Location location = locate(package, dependency);
      const auto known = by_folder_.find(location.folder);
      const bool is_new = known == by_folder_.end();
      if (!is_new && known->second.is_open) refuse_cycle(dependency, *known->second.package);
      if (chain_.size() + (is_new ? 0 : known->second.height) > kMaxDependencyDepth) {
        dependency.place.fail(diagnostic(kDependenciesTooDeep, kMaxDependencyDepth));
      }
      const Node& below = is_new ? load(dependency, location) : known->second;
      if (dependency.type == SourceType::Standard) {
        check_version(dependency, below.package->manifest);
      }
      if (!location.git_request.empty()) below.package->git_requests.insert(location.git_request);
      package.dependencies[dependency.alias] = below.package;
      node.height = std::max(node.height, below.height + 1);
    }
    chain_.pop_back();
    node.is_open = false;
  }

  const Node& load(const Dependency& dependency, const Location& location) {
    const fs::path file = location.folder / kManifestName;
    const Origin& origin = location.origin;
    if (!fs::exists(file) && dependency.type == SourceType::Git) {
      dependency.subdir.place.fail(diagnostic(kManifestNotFound, origin.title()),
                                   "`subdir` names the package's folder in the repository");
    }
    if (!fs::exists(file)) {
      dependency.place.fail(diagnostic(kManifestNotFound, file),
                            "`path` names a package's folder, relative to this manifest");
    }
    const fs::path shown =
        origin.type == SourceType::Path ? fs::path(join(origin.location, kManifestName)) : file;
    Node& node = add(location, read_toml(file, shown));
    const Package& first = *by_name_.at(node.package->manifest.name);
    if (&first != node.package) {
      const bool is_git = origin.type == SourceType::Git && first.origin.type == SourceType::Git;
      dependency.place.fail(
          diagnostic(kPackageNameTaken, first.manifest.name, first.origin.title(), origin.title()),
          is_git ? "ask for one revision everywhere, and run `synps update`"
                 : "rename one of them");
    }
    load_dependencies(node);
    return node;
  }

  [[noreturn]] void refuse_cycle(const Dependency& dependency, const Package& start) const {
    std::string cycle;
    for (auto link = std::ranges::find(chain_, &start); link != chain_.end(); ++link) {
      cycle += (*link)->manifest.name + " -> ";
    }
    dependency.place.fail(diagnostic(kDependencyCycle, cycle + start.manifest.name),
                          "move what they share into a package of its own");
  }

  Location locate(const Package& owner, const Dependency& dependency) {
    if (dependency.type == SourceType::Git) return locate_git(owner, dependency);
    if (dependency.type == SourceType::Standard) return locate_standard(dependency);
    const fs::path path = owner.manifest.folder / dependency.location;
    if (owner.origin.type == SourceType::Git) {
      return locate_in_checkout(owner.origin, path, {dependency.location, dependency.place});
    }
    return {path_in(owner.manifest.folder, path),
            {owner.origin.type, join(owner.origin.location, dependency.location)}};
  }

  [[nodiscard]] Location locate_standard(const Dependency& dependency) const {
    const fs::path folder = installation_.standard_packages / dependency.alias;
    if (!fs::exists(folder / kManifestName)) {
      dependency.place.fail(diagnostic(kNoStandardPackage, dependency.alias),
                            suggestion(dependency.alias, standard_package_names(installation_)));
    }
    return {fs::canonical(folder), {SourceType::Standard, dependency.alias}};
  }

  Location locate_git(const Package& owner, const Dependency& dependency) {
    const std::string& url = dependency.location;
    GitRequest request{url, url, dependency.reference, dependency.place};
    if (is_local_repository(url) && fs::path(url).is_relative()) {
      if (owner.origin.type == SourceType::Git) {
        dependency.place.fail(diagnostic(kLeavesCheckout, url),
                              "a package that comes from Git needs whole URLs");
      }
      request.url = path_in(owner.manifest.folder, url);
      request.title = join(owner.origin.location, url);
    }
    const std::string key = request.title + "#" + dependency.reference;
    if (commits_.contains(key)) {
      request.reference = commits_[key];
    } else if (options_.locked) {
      refuse_lock_change(message("it has no revision for `{}`", key), &dependency.place);
    }
    const fs::path checkout = check_out(request, options_.offline, console_);
    commits_[key] = checkout.filename();
    Location location = locate_in_checkout({SourceType::Git, request.title, checkout},
                                           dependency.subdir.value, dependency.subdir);
    location.git_request = key;
    return location;
  }

  const Installation& installation_;
  const ResolveOptions& options_;
  Console& console_;
  Resolution& resolution_;
  std::unordered_map<std::string, Node> by_folder_;
  std::unordered_map<std::string, Package*> by_name_;
  std::unordered_map<std::string, std::string> commits_;  ///< By `LockedPackage::requested`.
  std::vector<const Package*> chain_;
};

void check_required_variables(const Package& package) {
  for (const Variable& variable : package.manifest.variables) {
    if (!variable.lacks_required_value()) continue;
    variable.place().fail(
        diagnostic(kRequiredVariable, variable.name(), package.manifest.name),
        "set it under `[packages.<alias>]` in the root's manifest, which must depend on this "
        "package directly");
  }
}

std::optional<Lock> find_lock(const fs::path& file, bool refresh) {
  try {
    return read_lock(file);
  } catch (const Diagnostic& failure) {
    if (!refresh || failure.number() != kDamagedLock.code) throw;
    return std::nullopt;
  }
}

}  // namespace

std::string Origin::title() const {
  if (type == SourceType::Standard) return "standard";
  if (type == SourceType::Path) return location;
  return message("{}#{}{}", location, checkout.filename().native().substr(0, 8),
                 subdir.empty() ? "" : "/" + subdir);
}

std::vector<std::string> aliases_of(const Package& package) {
  std::vector<std::string> aliases;
  aliases.reserve(package.dependencies.size());
  for (const auto& [alias, dependency] : package.dependencies) aliases.push_back(alias);
  return aliases;
}

Resolution resolve(const fs::path& manifest, const Installation& installation,
                   const ResolveOptions& options, Console& console) {
  Resolution resolution;
  resolution.lock_file = fs::path(manifest).replace_extension(".lock");
  resolution.lock = find_lock(resolution.lock_file, options.refresh);
  Loader loader(installation, options, console, resolution);
  loader.load_root(manifest);
  loader.set_variables();
  bind_capabilities(resolution.packages);
  for (const Package& package : resolution.packages) {
    // A library's own variables are for those who depend on it to set.
    const bool is_library_root =
        &package == &resolution.packages.front() && package.document.find("entrypoint") == nullptr;
    if (!package.is_left_out && !is_library_root) check_required_variables(package);
  }
  return resolution;
}

std::vector<std::string> standard_package_names(const Installation& installation) {
  std::vector<std::string> names;
  std::error_code none_installed;
  for (const auto& entry : fs::directory_iterator(installation.standard_packages, none_installed)) {
    if (fs::exists(entry.path() / kManifestName)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void refuse_lock_change(const std::string& change, const Place* place) {
  const Diagnostic failure = diagnostic(kLockOutdated, change);
  const std::string help = "run `synps install`, and keep the lock that it writes";
  if (place != nullptr) place->fail(failure, help);
  Mln::raise(failure.with_help(help));
}

}  // namespace Synps
