#include "synps/resolve/capabilities.hpp"

#include <algorithm>
#include <unordered_set>

#include "synps/suggestion.hpp"

namespace Synps {
namespace {

using Offers = std::map<std::string, std::vector<const Package*>>;
using Bindings = std::map<std::string, const Package*>;

/// What `[bindings]` calls each of `providers`: its alias in the root, else its name.
std::vector<std::string> labels_of(const std::vector<const Package*>& providers,
                                   const Package& root) {
  std::map<const Package*, std::string> aliases;
  for (const auto& [alias, package] : root.dependencies) aliases.emplace(package, alias);
  std::vector<std::string> labels;
  labels.reserve(providers.size());
  for (const Package* provider : providers) {
    labels.push_back(aliases.contains(provider) ? aliases[provider] : provider->manifest.name);
  }
  return labels;
}

const std::vector<const Package*>& providers_of(const std::string& capability, const Place& place,
                                                const Offers& offers) {
  if (offers.contains(capability)) return offers.at(capability);
  std::vector<std::string> names;
  for (const auto& [name, providers] : offers) names.push_back(name);
  std::string help = suggestion(capability, names);
  if (!help.ends_with('?')) help = "add a dependency that lists it in `capabilities.provides`";
  place.fail(diagnostic(kNoProvider, capability), help);
}

const Package* read_binding(const Value& entry, const Package& root, const Offers& offers) {
  if (entry.kind == Value::Kind::Table && !entry.members.empty()) {
    entry.key_place.fail(
        diagnostic(kWrongType, entry.path(), "a string", entry.description()),
        message("a name with dots needs quotes: `\"{}.{}\"`", entry.key, entry.members[0].key));
  }
  const auto& providers = providers_of(entry.key, entry.key_place, offers);
  const auto direct = root.dependencies.find(entry.string());
  for (const Package* provider : providers) {
    if (direct != root.dependencies.end() ? provider == direct->second
                                          : provider->manifest.name == entry.text) {
      return provider;
    }
  }
  entry.place.fail(diagnostic(kNotAProvider, entry.text, entry.key),
                   suggestion(entry.text, labels_of(providers, root)));
}

const Package* sole_provider(const Placed<std::string>& need, const Package& root,
                             const Offers& offers) {
  const auto& providers = providers_of(need.value, need.place, offers);
  if (providers.size() == 1) return providers[0];
  const std::vector<std::string> labels = labels_of(providers, root);
  std::string list;
  for (const std::string& label : labels) list += (list.empty() ? "`" : ", `") + label + "`";
  need.place.fail(diagnostic(kSeveralProviders, need.value, list),
                  message("choose one in the root's manifest: `[bindings]` with `{} = \"{}\"`",
                          toml_string(need.value), labels[0]));
}

bool has_lost_all(const Package& package, const Bindings& bindings) {
  const auto& provided = package.manifest.provided_capabilities;
  return !provided.empty() && std::ranges::all_of(provided, [&](const auto& capability) {
    return bindings.contains(capability.value) && bindings.at(capability.value) != &package;
  });
}

/// The aliases that the root's entrypoint, facets and hooks name.
std::set<std::string> aliases_in_use(const Package& root) {
  std::set<std::string> aliases;
  const auto add = [&](const std::string& name) {
    if (const std::size_t end = name.find(':'); end != std::string::npos) {
      aliases.insert(name.substr(0, end));
    }
  };
  const Value* entrypoint = root.document.find("entrypoint");
  if (const Value* entry = entrypoint != nullptr ? entrypoint->find("package") : nullptr) {
    aliases.insert(entry->text);
  }
  for (const Facet& facet : root.manifest.facets) {
    for (const auto& base : facet.extends) add(base.value);
    for (const auto& used : facet.uses) add(used.value);
  }
  for (const Value& hook : root.document.array_at("hooks")) {
    if (const Value* function = hook.find("function")) add(function->text);
    if (const Value* package = hook.find("package")) aliases.insert(package->text);
  }
  return aliases;
}

/// Two providers of one capability define the same headers and functions, so only one can be built.
void leave_out_alternatives(std::deque<Package>& packages, const Bindings& bindings) {
  const Package& root = packages.front();
  const std::set<std::string> in_use = aliases_in_use(root);
  std::unordered_set<const Package*> needed{&root};
  std::vector<const Package*> pending{&root};
  const auto need = [&](const Package* package) {
    if (needed.insert(package).second) pending.push_back(package);
  };
  while (!pending.empty()) {
    const Package* package = pending.back();
    pending.pop_back();
    for (const auto& [capability, provider] : package->providers) need(provider);
    for (const auto& [alias, dependency] : package->dependencies) {
      if (package != &root || in_use.contains(alias) || !has_lost_all(*dependency, bindings)) {
        need(dependency);
      }
    }
  }
  for (Package& package : packages) {
    if (needed.contains(&package)) continue;
    package.is_left_out = true;
    package.manifest.facets.clear();
    package.manifest.include_folders.clear();
  }
}

}  // namespace

void bind_capabilities(std::deque<Package>& packages) {
  const Package& root = packages.front();
  Offers offers;
  for (const Package& package : packages) {
    for (const auto& capability : package.manifest.provided_capabilities) {
      offers[capability.value].push_back(&package);
    }
  }
  Bindings bindings;
  for (const Value& entry : root.document.table_at("bindings")) {
    bindings[entry.key] = read_binding(entry, root, offers);
  }
  for (Package& package : packages) {
    for (const Placed<std::string>& need : package.manifest.required_capabilities) {
      package.providers[need.value] =
          bindings.contains(need.value) ? bindings[need.value] : sole_provider(need, root, offers);
    }
  }
  leave_out_alternatives(packages, bindings);
}

}  // namespace Synps
