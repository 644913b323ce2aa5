#include "synps/hooks.hpp"

#include <algorithm>

#include "synps/suggestion.hpp"

namespace Synps {
namespace {

using Mln::Package::Entrypoint;

/// The package whose route a run-time hook enters.
const Package& route_owner(const Hook& hook, const Project& project) {
  const Package& root = project.root();
  if (!hook.package || hook.package->value == root.manifest.name) return root;
  const std::string& name = hook.package->value;
  if (root.dependencies.contains(name)) return *root.dependencies.at(name);
  for (const auto& [alias, dependency] : root.dependencies) {
    if (dependency->manifest.name == name) return *dependency;
  }
  std::vector<std::string> names = aliases_of(root);
  names.push_back(root.manifest.name);
  hook.package->place.fail(diagnostic(kUnknownRouteOwner, name), suggestion(name, names));
}

const BuiltModule& hook_module(const Hook& hook, const Facet& facet, const Products& products) {
  const Reference& function = hook.function;
  for (const BuiltModule& module : products.modules) {
    if (module.target->facet != &facet) continue;
    if (std::ranges::count(module.exports.methods, "forward") != 0) return module;
    function.place.fail(diagnostic(kHookWithoutForward, module.target->title()),
                        "add `ENTRYPOINT(Type);` to one of its sources");
  }
  function.place.fail(diagnostic(kUnknownHookFacet, function.package, function.name),
                      "another facet extends it: name that one");
}

void check_first_input(const Placed<std::string>& route, const Mln::Package::Graph& graph) {
  for (const Mln::Package::Signature& signature : graph.signatures) {
    const auto is_first = [](const auto& alias) { return alias.second == 0; };
    if (signature.inputs.empty() || std::ranges::any_of(signature.aliases, is_first)) {
      route.place.fail(
          diagnostic(kRouteWithoutBuffer, route.value,
                     signature.inputs.empty() ? "it has none" : "it is updated in place"),
          "hook the entrypoint that calls this graph");
    }
  }
}

void check_route(const Placed<std::string>& route, const Package& owner, const Products& products,
                 const std::vector<Entrypoint>& entrypoints) {
  std::vector<std::string> routes;
  for (const BuiltGraph& built : products.graphs) {
    if (built.target->package != &owner) continue;
    if (routes.emplace_back(built.graph.entrypoint) == route.value) {
      check_first_input(route, built.graph);
    }
  }
  for (const BuiltModule& module : products.modules) {
    if (module.target->package != &owner) continue;
    for (const Entrypoint& entrypoint : entrypoints) {
      if (entrypoint.module == module.target->id()) routes.push_back(entrypoint.name);
    }
  }
  if (std::ranges::count(routes, route.value) != 0) return;
  route.place.fail(diagnostic(kUnknownRoute, owner.manifest.name, route.value),
                   routes.empty() ? "set `package` to the one that has the graph or the entrypoint"
                                  : suggestion(route.value, routes));
}

}  // namespace

const Package& package_of(const Reference& reference, const Project& project) {
  const auto& direct = project.root().dependencies;
  if (direct.contains(reference.package)) return *direct.at(reference.package);
  std::vector<std::string> names = aliases_of(project.root());
  for (const Package& package : project.packages()) {
    if (package.manifest.name == reference.package) return package;
    if (std::ranges::count(names, package.manifest.name) == 0) {
      names.push_back(package.manifest.name);
    }
  }
  reference.place.fail(diagnostic(kUnknownPackage, reference.package),
                       suggestion(reference.package, names));
}

const Facet* hook_facet(const Hook& hook, const Project& project) {
  const Reference& function = hook.function;
  const Manifest& manifest = package_of(function, project).manifest;
  std::vector<std::string> names;
  // Only a run-time hook has a `package`.
  if (!hook.package) {
    for (const Facet& facet : manifest.facets) {
      names.insert(names.end(), facet.settings.exports.begin(), facet.settings.exports.end());
    }
    if (std::ranges::count(names, function.name) != 0) return nullptr;
  }
  for (const Facet& facet : manifest.facets) {
    if (facet.domain != Domain::Orchestration || names.emplace_back(facet.name) != function.name) {
      continue;
    }
    if (!hook.path) hook.place.fail(diagnostic(kMissingKey, "a run-time hook", "path"));
    static_cast<void>(route_owner(hook, project));  // Fails now, not after the compiles.
    return &facet;
  }
  if (hook.package) {
    function.place.fail(diagnostic(kUnknownHookFacet, manifest.name, function.name),
                        names.empty() ? "for a graph export, remove the key `package`"
                                      : suggestion(function.name, names));
  }
  function.place.fail(diagnostic(kUnknownHook, manifest.name, function.name),
                      suggestion(function.name, names));
}

bool is_hook(const Target& target, const Project& project) {
  return std::ranges::any_of(project.deployment().hooks, [&](const Hook& hook) {
    return hook_facet(hook, project) == target.facet;
  });
}

std::vector<Mln::Package::Hook> route_hooks(const Project& project, const Products& products,
                                            const std::vector<Entrypoint>& entrypoints) {
  std::vector<Mln::Package::Hook> routed;
  for (const Hook& hook : project.deployment().hooks) {
    const Facet* facet = hook_facet(hook, project);
    if (facet == nullptr) continue;
    const BuiltModule& module = hook_module(hook, *facet, products);
    check_route(*hook.path, route_owner(hook, project), products, entrypoints);
    routed.push_back({hook.path->value, module.target->id()});
  }
  return routed;
}

}  // namespace Synps
