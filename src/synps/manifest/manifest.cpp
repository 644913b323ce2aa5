#include "synps/manifest/manifest.hpp"

#include <algorithm>
#include <set>

#include "synps/manifest/facet.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

const std::string& read_name(const Value& value) {
  if (!is_package_name(value.string())) {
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
  manifest.test_folder = manifest.folder / "tests";
  manifest.asset_folder = manifest.folder / "assets";
  if (const Value* layout = document.find("layout")) {
    layout->check_keys({"sources", "includes", "assets", "tests", "examples"});
    for (const Value& entry : layout->table()) static_cast<void>(entry.string());
    // A package may be shipped without its tests.
    if (const Value* tests = layout->find("tests")) {
      manifest.test_folder = path_in(manifest.folder, expand(*tests));
    }
    // Only the root's must exist, since only those are packed.
    if (const Value* assets = layout->find("assets")) {
      manifest.asset_folder = path_in(manifest.folder, expand(*assets));
    }
  }
  manifest.source_folder = layout_folder(document, "sources", manifest.folder, "src");
  const fs::path includes = layout_folder(document, "includes", manifest.folder, "include");
  if (fs::is_directory(includes)) manifest.include_folders.push_back(includes);
}

std::vector<Placed<std::string>> read_capabilities(const Value& table, std::string_view key) {
  std::vector<Placed<std::string>> names;
  std::set<std::string> seen;
  for (const Value& value : table.array_at(key)) {
    if (seen.insert(value.word("-_.:/")).second) names.push_back({value.text, value.place});
  }
  return names;
}

}  // namespace

bool is_package_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char byte) { return byte >= 0x80; }, 'x');
  return is_word(name, "-_");
}

Manifest read_manifest(const Value& document, const fs::path& folder) {
  document.check_keys({"package", "layout", "dependencies", "capabilities", "bindings", "build",
                       "toolchain", "entrypoint", "packages", "weights", "models", "assets",
                       "policies", "myelin", "scheduling", "topology", "hooks", "tuning", "tests"});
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
    manifest.dependencies.push_back(read_dependency(entry));
  }
  if (const Value* capabilities = document.find("capabilities")) {
    capabilities->check_keys({"provides", "requires"});
    manifest.provided_capabilities = read_capabilities(*capabilities, "provides");
    manifest.required_capabilities = read_capabilities(*capabilities, "requires");
  }
  if (const Value* build = document.find("build")) manifest.facets = read_facets(*build, folder);
  manifest.toolchains = read_toolchains(document.table_at("toolchain"), folder);
  for (const Value& spec : document.table_at("tuning")) {
    spec.check_keys({"path"});
    const Value& path = spec.require("path");
    const fs::path& file = manifest.tuning_specs[spec.key] = path_in(folder, path.string());
    if (!fs::is_regular_file(file)) path.place.fail(diagnostic(kAbsentPath, path.text));
  }

  std::vector<std::string> facet_names;
  facet_names.reserve(manifest.facets.size());
  for (const Facet& facet : manifest.facets) facet_names.push_back(facet.name);
  manifest.variables = read_variables(package.table_at("variables"), facet_names);
  return manifest;
}

}  // namespace Synps
