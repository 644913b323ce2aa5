#include "synps/target.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "synps/files.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// The language in which `facet` compiles `file`, if it does.
std::optional<Language> language_of(const fs::path& file, const Facet& facet) {
  const fs::path extension = file.extension();
  if (extension == ".c") return Language::C;
  const bool is_cpp = extension == ".cpp" || extension == ".cc" || extension == ".cxx";
  return is_cpp && facet.language == Language::Cpp ? std::optional(Language::Cpp) : std::nullopt;
}

void add_sources(const Package& package, const Facet& facet, Target& target) {
  const std::vector<Placed<fs::path>> layout{{package.manifest.source_folder, facet.place}};
  for (const auto& [path, place] : facet.sources.value_or(layout)) {
    const bool is_file = fs::is_regular_file(path);
    for (const fs::path& file : is_file ? std::vector{path} : files_below(path)) {
      if (const auto language = language_of(file, facet)) {
        target.sources.emplace(file, *language);
      } else if (is_file) {
        place.fail(diagnostic(kWrongKindOfPath, file, "a source file of this toolchain"),
                   "`c` compiles `.c` files, and `cpp` also `.cpp`, `.cc` and `.cxx`");
      }
    }
  }
}

std::pair<const Package*, const Facet*> find_base(const Package& package, const Facet& facet,
                                                  const Placed<std::string>& reference) {
  const auto& [text, place] = reference;
  const std::size_t colon = text.find(':');
  const std::string alias = text.substr(0, colon);
  const std::string name = colon == std::string::npos ? "" : text.substr(colon + 1);
  if (!is_word(alias, "-_") || !is_word(name, "-_")) place.fail(diagnostic(kExtendsSyntax, text));
  if (!package.dependencies.contains(alias)) {
    place.fail(diagnostic(kExtendsPackage, alias), suggestion(alias, aliases_of(package)));
  }
  const Package* owner = package.dependencies.at(alias);
  std::vector<std::string> names;
  for (const Facet& base : owner->manifest.facets) {
    if (names.emplace_back(base.name) != name) continue;
    if (base.domain == facet.domain) return {owner, &base};
    place.fail(
        diagnostic(kExtendsDomain, text, domain_name(base.domain), domain_name(facet.domain)));
  }
  place.fail(diagnostic(kExtendsFacet, owner->manifest.name, name), suggestion(name, names));
}

/// Adds `facet`, after those that it extends, unless it is already `absorbed`.
void absorb(const Package& package, const Facet& facet, std::set<const Facet*>& absorbed,
            Target& target) {
  if (!absorbed.insert(&facet).second) return;
  for (const Placed<std::string>& reference : facet.extends) {
    const auto [owner, base] = find_base(package, facet, reference);
    absorb(*owner, *base, absorbed, target);
  }
  add_sources(package, facet, target);
  FacetSettings& all = target.settings;
  const FacetSettings& own = facet.settings;
  all.includes.insert(all.includes.begin(), own.includes.begin(), own.includes.end());
  append(all.defines, own.defines);
  append(all.libraries, own.libraries);
  append(all.library_directories, own.library_directories);
  append(all.bundle, own.bundle);
  append(all.model_files, own.model_files);
  for (const std::string& symbol : own.exports) {
    if (std::ranges::find(all.exports, symbol) == all.exports.end()) all.exports.push_back(symbol);
  }
  for (const Variable& variable : package.manifest.variables) {
    if (auto definition = variable.definition(facet.name)) all.defines.push_back(*definition);
  }
}

void inherit_includes(const Package& package, std::set<const Package*>& seen, Target& target) {
  if (!seen.insert(&package).second) return;
  append(target.settings.includes, package.manifest.include_folders);
  for (const auto& [alias, dependency] : package.dependencies) {
    inherit_includes(*dependency, seen, target);
  }
}

void check_complete(const Target& target) {
  const Facet& facet = *target.facet;
  if (target.sources.empty()) {
    facet.place.fail(diagnostic(kNoSources, facet.name, target.package->manifest.name),
                     "list its files or folders in `sources`");
  }
  if (facet.domain == Domain::Graph && target.settings.exports.empty()) {
    facet.place.fail(diagnostic(kMissingKey, "a graph facet", "exports"),
                     "list the symbols that its sources `PUBLISH`");
  }
}

}  // namespace

std::vector<Target> plan_targets(const Project& project) {
  std::vector<Target> targets;
  std::set<const Facet*> extended;
  for (const Package& package : project.packages()) {
    for (const Facet& facet : package.manifest.facets) {
      Target& target = targets.emplace_back(Target{&package, &facet});
      std::set<const Facet*> absorbed;
      absorb(package, facet, absorbed, target);
      absorbed.erase(&facet);
      extended.merge(absorbed);
      std::set<const Package*> seen;
      inherit_includes(package, seen, target);
    }
  }
  std::erase_if(targets, [&](const Target& target) { return extended.contains(target.facet); });
  for (const Target& target : targets) check_complete(target);
  return targets;
}

}  // namespace Synps
