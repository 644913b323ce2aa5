#include "synps/manifest/manifest.hpp"

#include <algorithm>

#include "synps/manifest/facet.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

/// A name, in any script, that is safe in file names and as the first part of a dotted one.
const std::string& read_name(const Value& value) {
  std::string ascii = value.string();
  std::ranges::replace_if(ascii, [](unsigned char byte) { return byte >= 0x80; }, 'x');
  if (!is_word(ascii, "-_")) {
    value.reject(message("cannot be `{}`", value.text), "use only letters, digits, `-` and `_`");
  }
  return value.text;
}

/// A folder that `[layout]` names must exist; a default one need not.
fs::path layout_folder(const Value& document, std::string_view key, const fs::path& folder,
                       std::string_view default_name) {
  const Value* layout = document.find("layout");
  const Value* value = layout != nullptr ? layout->find(key) : nullptr;
  return value != nullptr ? read_folder(*value, folder) : folder / default_name;
}

void read_layout(const Value& document, Manifest& manifest) {
  if (const Value* layout = document.find("layout")) {
    layout->check_keys({"sources", "includes", "assets", "tests", "examples"});
    for (const Value& entry : layout->table()) static_cast<void>(entry.string());
  }
  manifest.source_folder = layout_folder(document, "sources", manifest.folder, "src");
  manifest.asset_folder = layout_folder(document, "assets", manifest.folder, "assets");
  const fs::path includes = layout_folder(document, "includes", manifest.folder, "include");
  if (fs::is_directory(includes)) manifest.include_folders.push_back(includes);
}

Dependency read_dependency(const Value& entry, const fs::path& folder) {
  if (!is_word(entry.key, "-_")) {
    entry.reject("is not a valid alias", "use only ASCII letters, digits and `-_`");
  }
  Dependency dependency{.alias = entry.key, .place = entry.key_place};
  if (entry.kind == Value::Kind::String) {
    dependency.version = entry.string();
    return dependency;
  }
  entry.check_keys({"path", "version"}, {"git", "rev", "subdir"});
  const Value* path = entry.find("path");
  const Value* version = entry.find("version");
  if (path == nullptr && version == nullptr) {
    entry.place.fail(diagnostic(kNoDependencySource, entry.key));
  }
  if (path != nullptr && version != nullptr) {
    entry.place.fail(diagnostic(kAmbiguousSource, entry.key, "version"),
                     "keep `path` for a folder, or `version` for a standard package");
  }
  if (path != nullptr) dependency.folder = path_in(folder, path->string());
  if (version != nullptr) dependency.version = version->string();
  return dependency;
}

}  // namespace

Manifest read_manifest(const Value& document, const fs::path& folder) {
  document.check_keys({"package", "layout", "dependencies", "build", "toolchain", "entrypoint",
                       "packages", "weights", "models", "assets", "policies",
                       // Refused by `read_deployment`: in a dependency they have no effect anyway.
                       "bindings", "myelin", "scheduling", "topology", "hooks"},
                      {"capabilities", "tuning"});
  const Value& package = document.require("package");
  package.check_keys({"name", "version", "description", "include_directories", "variables"});
  Manifest manifest{.folder = folder,
                    .name = read_name(package.require("name")),
                    .version = package.require("version").word("-.+")};
  if (const Value* description = package.find("description")) {
    static_cast<void>(description->string());
  }
  read_layout(document, manifest);
  for (const Value& value : package.array_at("include_directories")) {
    manifest.include_folders.push_back(read_folder(value, folder));
  }
  for (const Value& entry : document.table_at("dependencies")) {
    manifest.dependencies.push_back(read_dependency(entry, folder));
  }
  if (const Value* build = document.find("build")) manifest.facets = read_facets(*build, folder);
  manifest.toolchains = read_toolchains(document.table_at("toolchain"), folder);

  std::vector<std::string> facet_names;
  facet_names.reserve(manifest.facets.size());
  for (const Facet& facet : manifest.facets) facet_names.push_back(facet.name);
  for (const Value& declaration : package.table_at("variables")) {
    manifest.variables.emplace_back(declaration, facet_names);
  }
  return manifest;
}

}  // namespace Synps
