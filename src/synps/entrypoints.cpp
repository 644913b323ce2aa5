#include "synps/entrypoints.hpp"

#include <algorithm>
#include <utility>

namespace Synps {
namespace {

using Mln::Package::Entrypoint;

void add(Entrypoints& entrypoints, const Target& target, Entrypoint entrypoint) {
  if (std::ranges::count(entrypoints.all, entrypoint.name, &Entrypoint::name) != 0) {
    target.facet->place.fail(diagnostic(kDuplicateEntrypoint, entrypoint.name),
                             "give one of the objects another `name`");
  }
  entrypoints.all.push_back(std::move(entrypoint));
}

void add_methods(Entrypoints& entrypoints, const BuiltModule& module, bool is_entry) {
  const Target& target = *module.target;
  const std::string& package = target.package->manifest.name;
  const auto& [object_name, methods, primitives] = module.exports;
  if (is_entry && methods.empty()) {
    target.facet->place.fail(diagnostic(kNoForward, target.title()),
                             primitives.empty()
                                 ? "add `ENTRYPOINT(Type);` to one of its sources"
                                 : "if it only serves graphs, label it: `[build.native.kernels]`");
  }
  const auto kind =
      target.facet->domain == Domain::Native ? Entrypoint::Kind::Native : Entrypoint::Kind::Wasm;
  for (const std::string& method : methods) {
    if (method != "forward") {
      const std::string& owner = object_name.empty() ? package : object_name;
      add(entrypoints, target, {owner + "." + method, kind, target.id(), method});
    } else if (is_entry) {
      add(entrypoints, target, {package, kind, target.id(), method});
      entrypoints.default_name = package;
    }
  }
}

}  // namespace

const Target& entry_target(const Project& project, const std::vector<Target>& targets,
                           const Target* onnx) {
  for (const Domain domain : {Domain::Orchestration, Domain::Native, Domain::Graph}) {
    for (const Target& target : targets) {
      if (target.package == &project.entry() && target.facet->domain == domain &&
          (!target.facet->is_labelled || domain == Domain::Graph)) {
        return target;
      }
    }
  }
  if (onnx != nullptr && onnx->package == &project.entry()) return *onnx;
  const Manifest& manifest = project.entry().manifest;
  const bool has_only_labelled =
      !manifest.facets.empty() && std::ranges::all_of(manifest.facets, &Facet::is_labelled);
  project.deployment().entrypoint_package.place.fail(
      diagnostic(has_only_labelled ? kOnlyLabelled : kNothingToEnter, manifest.name),
      "it needs a `[build.orchestration]`, `[build.native]` or `[build.graph]` that no other "
      "facet extends");
}

Entrypoints public_entrypoints(const Project& project, const Target& entry,
                               const Products& products) {
  Entrypoints entrypoints;
  if (entry.facet->domain == Domain::Graph) {
    for (const BuiltGraph& built : products.graphs) {
      if (built.target->package != entry.package) continue;
      add(entrypoints, *built.target,
          {built.graph.entrypoint, Entrypoint::Kind::Graph, built.graph.name});
    }
    if (entrypoints.all.empty()) {
      entry.facet->place.fail(diagnostic(kNoForward, entry.title()),
                              "list a module in `exports`, not only codecs and hooks");
    }
    if (entrypoints.all.size() == 1) entrypoints.default_name = entrypoints.all[0].name;
  }
  for (const BuiltModule& module : products.modules) {
    if (is_public(*module.target, project)) {
      add_methods(entrypoints, module, module.target == &entry);
    }
  }
  return entrypoints;
}

}  // namespace Synps
