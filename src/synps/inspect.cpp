#include "synps/inspect.hpp"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "synps/assets.hpp"
#include "synps/steps/fetch.hpp"
#include "synps/steps/graph_plan.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json describe(const Toolchain& toolchain) {
  Words flags = toolchain.flags;
  flags.insert(flags.end(), toolchain.link_flags.begin(), toolchain.link_flags.end());
  return {{"name", text_or_null(toolchain.table)},
          {"language", language_name(toolchain.language)},
          {"architecture", toolchain.architecture},
          {"triple", text_or_null(toolchain.triple)},
          {"compiler", toolchain.compiler.native()},
          {"linker", text_or_null(toolchain.linker)},
          {"archiver", text_or_null(toolchain.archiver)},
          {"flags", flags}};
}

Words spell_all(const Project& project, const std::vector<Placed<fs::path>>& paths) {
  Words words;
  words.reserve(paths.size());
  for (const auto& path : paths) {
    words.push_back(path.value.is_absolute() ? project.spell(path.value) : path.value.native());
  }
  return words;
}

void describe_facets(const Project& project, const Plan& plan, Json& result) {
  std::map<const Facet*, const Target*> by_facet;
  std::vector<const Target*> targets;
  for (const auto* list : {&plan.targets, &plan.libraries}) {
    for (const Target& target : *list) by_facet[target.facet] = targets.emplace_back(&target);
  }
  Json& toolchains = result["toolchains"] = Json::array();
  for (const Target* target : targets) {
    const Json toolchain = describe(target->toolchain);
    const auto index =
        std::find(toolchains.begin(), toolchains.end(), toolchain) - toolchains.begin();
    toolchains[index] = toolchain;
    Words sources;
    for (const auto& source : target->sources) sources.push_back(project.spell(source.first));
    Words uses;
    for (const auto& used : target->uses) uses.push_back(by_facet.at(used.value)->id());
    const FacetSettings& settings = target->settings;
    result["facets"].push_back(
        {{"package", target->package->manifest.name},
         {"name", target->facet->name},
         {"domain", domain_name(target->facet->domain)},
         {"toolchain", index},
         {"artifact", target->output_name()},
         {"is_library", target->is_library},
         {"sources", sources},
         {"includes", spell_all(project, settings.includes)},
         {"defines", settings.defines},
         {"libraries", settings.libraries},
         {"library_directories", spell_all(project, settings.library_directories)},
         {"bundle", spell_all(project, settings.bundle)},
         {"uses", uses},
         {"exports", settings.exports}});
  }
}

Json describe_entrypoints(const Target& entry, const Products& products) {
  Json list = Json::array();
  if (entry.facet->domain != Domain::Graph) {
    list.push_back({{"name", entry.package->manifest.name}, {"facet", entry.id()}});
    return list;
  }
  for (const BuiltGraph& built : products.graphs) {
    if (built.target->package != entry.package) continue;
    list.push_back({{"name", built.graph.entrypoint}, {"facet", built.target->id()}});
  }
  return list;
}

Json describe_weights(const Project& project, const Deployment& deployment) {
  Json list = Json::array();
  const auto add = [&](const std::string& graph, const Source& source) {
    list.push_back({{"graph", text_or_null(graph)},
                    {"source", source.text},
                    {"path", project.spell(source.path)}});
  };
  for (const auto& [graph, source] : deployment.models) add(graph, source);
  for (const Source& source : deployment.weights) add("", source);
  return list;
}

}  // namespace

Json inspect(const fs::path& manifest, const BuildOptions& options,
             const Installation& installation, Console& console) {
  const Project project(manifest, installation, {options.offline, options.locked}, console);
  const Plan plan(project);
  const ProjectGuard guard(project.folder(), console);
  Context context{installation, project, plan, options, console};
  Deployment deployment = project.deployment();
  const Scheduler::TaskId fetched = schedule_fetch(context, plan.targets, deployment);
  const std::vector<Binary> plugins = schedule_plugins(context);
  Json result;
  Products products;
  schedule_graph_plan(context, plugins, deployment, fetched, products, result);
  context.scheduler.run(options.jobs);

  result["package"] = project.root().manifest.name;
  result["version"] = project.root().manifest.version;
  result["platform"] = "linux-" + plan.architecture;
  result["cpu_levels"] = plan.cpu_levels(options.release);
  result["entrypoints"] = describe_entrypoints(*plan.entry, products);
  describe_facets(project, plan, result);
  result["weights"] = describe_weights(project, deployment);
  result["assets"] = Json::array();
  for (const Asset& asset : collect_assets(project, deployment, plan.targets, products)) {
    result["assets"].push_back({{"name", asset.name}, {"path", project.spell(asset.file)}});
  }
  return result;
}

}  // namespace Synps
