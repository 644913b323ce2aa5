#include "synps/project.hpp"

#include <algorithm>
#include <utility>

#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxDependencyDepth = 256;

const fs::path& folder_of(const Package& package) {
  return package.manifest.folder;
}

fs::path find_standard_package(const Dependency& dependency, const fs::path& standard_packages) {
  const fs::path folder = standard_packages / dependency.alias;
  if (fs::exists(folder / kManifestName)) return fs::canonical(folder);
  std::vector<std::string> names;
  std::error_code none_installed;
  for (const auto& entry : fs::directory_iterator(standard_packages, none_installed)) {
    if (fs::exists(entry.path() / kManifestName)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  dependency.place.fail(diagnostic(kNoStandardPackage, dependency.alias),
                        suggestion(dependency.alias, names));
}

/// `0.1` stands for every `0.1.x`.
void check_version(const Dependency& dependency, const Manifest& manifest) {
  if ((manifest.version + ".").starts_with(dependency.version + ".")) return;
  dependency.place.fail(
      diagnostic(kNoStandardVersion, dependency.alias, manifest.version, dependency.version),
      message("write `version = \"{}\"`", manifest.version));
}

void set_variable(Manifest& manifest, const Value& setting) {
  if (manifest.variables.empty()) setting.key_place.fail(diagnostic(kNoVariables, manifest.name));
  std::vector<std::string> names;
  for (Variable& variable : manifest.variables) {
    if (names.emplace_back(variable.name()) == setting.key) return variable.set(setting);
  }
  setting.key_place.fail(diagnostic(kUnknownVariable, manifest.name, setting.key),
                         suggestion(setting.key, names));
}

}  // namespace

fs::path find_manifest(const fs::path& named) {
  if (!named.empty()) {
    const fs::path file = fs::is_directory(named) ? named / kManifestName : named;
    if (!fs::is_regular_file(file)) Mln::raise(kManifestNotFound, file);
    return path_in(fs::current_path(), file);
  }
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    if (fs::exists(folder / kManifestName)) return folder / kManifestName;
    if (folder == folder.root_path()) break;
  }
  Mln::raise(diagnostic(kNoManifest, fs::current_path())
                 .with_help("go to a project's folder, or pass `--project <file>`"));
}

std::vector<std::string> aliases_of(const Package& package) {
  std::vector<std::string> aliases;
  aliases.reserve(package.dependencies.size());
  for (const auto& [alias, dependency] : package.dependencies) aliases.push_back(alias);
  return aliases;
}

Project::Project(const fs::path& manifest, fs::path standard_packages)
    : standard_packages_(std::move(standard_packages)) {
  const Value document = read_toml(manifest, manifest.filename());
  packages_.push_back({read_manifest(document, manifest.parent_path())});
  std::vector<Package*> chain{&packages_.front()};
  resolve(chain);
  set_variables(document);
  deployment_ = read_deployment(document, folder());
  choose_entry();
}

std::string Project::spell(const fs::path& path) const {
  const fs::path relative = path.lexically_relative(folder());
  const bool is_plain = std::ranges::all_of(
      path.native(), [](char c) { return c >= ' ' && c <= '~' && c != '=' && c != '\\'; });
  if (*relative.begin() == ".." && is_plain) return path;
  const bool looks_like_option = relative.native().find_first_of("-@=") == 0;
  return looks_like_option ? "." / relative : relative;
}

/// Loads the dependencies of the last package of `chain`, which leads there from the root.
void Project::resolve(std::vector<Package*>& chain) {
  Package& package = *chain.back();
  for (const Dependency& dependency : package.manifest.dependencies) {
    const Package& loaded = load(dependency, chain);
    if (dependency.folder.empty()) check_version(dependency, loaded.manifest);
    package.dependencies[dependency.alias] = &loaded;
  }
}

Package& Project::load(const Dependency& dependency, std::vector<Package*>& chain) {
  const fs::path location = dependency.folder.empty()
                                ? find_standard_package(dependency, standard_packages_)
                                : dependency.folder;
  if (const auto known = std::ranges::find(packages_, location, folder_of);
      known != packages_.end()) {
    std::string cycle;
    for (auto link = std::ranges::find(chain, &*known); link != chain.end(); ++link) {
      cycle += (*link)->manifest.name + " -> ";
    }
    if (cycle.empty()) return *known;
    dependency.place.fail(diagnostic(kDependencyCycle, cycle + known->manifest.name));
  }
  if (chain.size() > kMaxDependencyDepth) {
    dependency.place.fail(diagnostic(kDependenciesTooDeep, kMaxDependencyDepth));
  }
  const fs::path file = location / kManifestName;
  if (!fs::is_regular_file(file)) {
    dependency.place.fail(diagnostic(kManifestNotFound, file),
                          "`path` names a package's folder, relative to this manifest");
  }
  Manifest manifest = read_manifest(read_toml(file, spell(file)), location);
  for (const Package& other : packages_) {
    if (other.manifest.name != manifest.name) continue;
    dependency.place.fail(diagnostic(kPackageNameTaken, manifest.name, folder_of(other), location),
                          "rename one of them");
  }
  Package& package = packages_.emplace_back(Package{std::move(manifest)});
  chain.push_back(&package);
  resolve(chain);
  chain.pop_back();
  return package;
}

void Project::set_variables(const Value& document) {
  for (const Value& table : document.table_at("packages")) {
    const auto dependency = root().dependencies.find(table.key);
    if (dependency == root().dependencies.end()) {
      table.key_place.fail(diagnostic(kUnknownAlias, table.key),
                           suggestion(table.key, aliases_of(root())));
    }
    Package& package = *std::ranges::find(packages_, folder_of(*dependency->second), folder_of);
    for (const Value& setting : table.table()) set_variable(package.manifest, setting);
  }
  for (const Package& package : packages_) {
    for (const Variable& variable : package.manifest.variables) {
      if (!variable.lacks_required_value()) continue;
      variable.place().fail(diagnostic(kRequiredVariable, variable.name(), package.manifest.name),
                            "set it under `[packages.<alias>]` in the root's manifest");
    }
  }
}

void Project::choose_entry() {
  const auto& [name, place] = deployment_.entrypoint_package;
  if (name == root().manifest.name) {
    entry_ = &root();
  } else if (root().dependencies.contains(name)) {
    entry_ = root().dependencies.at(name);
  } else {
    std::vector<std::string> valid = aliases_of(root());
    valid.push_back(root().manifest.name);
    place.fail(diagnostic(kUnknownEntryPackage, name), suggestion(name, valid));
  }
}

}  // namespace Synps
