#include "synps/assets.hpp"

#include <map>

#include "base/mapped_file.hpp"
#include "synps/files.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

/// A graph facet takes the files of its own graphs' models, and any other facet those of all.
void add_model_files(const Target& target, const Deployment& deployment, const Products& products,
                     std::vector<Asset>& assets) {
  const bool is_graph = target.facet->domain == Domain::Graph;
  for (const auto& [file, place] : target.settings.model_files) {
    bool has_model = false;
    for (const BuiltGraph& built : products.graphs) {
      const auto model = deployment.models.find(built.graph.name);
      if (model == deployment.models.end() || (is_graph && built.target != &target)) continue;
      has_model = true;
      const fs::path path = model->second.path / file;
      if (!fs::is_regular_file(path)) {
        model->second.place.fail(diagnostic(kAbsentPath, path),
                                 message("{} needs this file of the model", target.title()));
      }
      assets.push_back({built.graph.name + "/" + file, path, place});
    }
    if (!has_model) {
      place.fail(diagnostic(kNoModel, target.title(), file),
                 "add `[models.<graph>]` with a `source` to the root's manifest");
    }
  }
}

/// Two assets may share a name if they are the same file, or copies of it.
void check_equal(const Asset& earlier, const Asset& later) {
  if (Mln::MappedFile(earlier.file).text() == Mln::MappedFile(later.file).text()) return;
  const Diagnostic failure = diagnostic(kDuplicateAsset, later.name);
  const std::string help = message("rename or remove `{}` or `{}`", earlier.file, later.file);
  if (later.place) later.place->fail(failure, help);
  Mln::raise(failure.with_help(help));
}

}  // namespace

std::vector<Asset> collect_assets(const Project& project, const Deployment& deployment,
                                  const std::vector<Target>& targets, const Products& products) {
  std::vector<Asset> assets = products.assets;
  const fs::path& folder = project.root().manifest.asset_folder;
  for (const fs::path& file : files_below(folder)) {
    if (*file.lexically_relative(project.folder()).begin() == "build" &&
        *folder.lexically_relative(project.folder()).begin() != "build") {
      continue;  // The last build's artifact is no asset of this one.
    }
    assets.push_back({file.lexically_relative(folder), file});
  }
  for (const auto& [name, source] : deployment.assets) {
    assets.push_back({name, source.path, source.place});
  }
  for (const Target& target : targets) add_model_files(target, deployment, products, assets);

  std::map<std::string, Asset> by_name;
  for (const Asset& asset : assets) {
    const auto [entry, is_new] = by_name.emplace(asset.name, asset);
    if (!is_new) check_equal(entry->second, asset);
  }
  assets.clear();
  for (const auto& [name, asset] : by_name) assets.push_back(asset);
  return assets;
}

}  // namespace Synps
