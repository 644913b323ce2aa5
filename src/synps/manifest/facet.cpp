#include "synps/manifest/facet.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "synps/manifest/source.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr std::array kDomainNames{"graph", "orchestration", "native", "driver"};

Domain read_domain(const Value& table) {
  if (const std::optional<Domain> domain = parse_domain(table.key)) return *domain;
  table.key_place.fail(diagnostic(kUnknownDomain, table.key),
                       suggestion(table.key, {kDomainNames.begin(), kDomainNames.end()}));
}

void confine(const Value& table, const Facet& facet, std::string_view key, Domain domain) {
  const Value* value = table.find(key);
  if (value != nullptr && facet.domain != domain) {
    value->reject(message("applies only to {} facets", domain_name(domain)), "remove it");
  }
}

/// A compiler would take the next argument in place of an empty one.
const std::string& read_argument(const Value& value) {
  if (value.string().empty()) value.reject("has an empty string");
  return value.text;
}

fs::path read_existing(const Value& value, const fs::path& folder, const std::string& text) {
  fs::path path = path_in(folder, text);
  if (!fs::exists(path)) value.place.fail(diagnostic(kAbsentPath, path));
  return path;
}

Placed<fs::path> read_search_folder(const Value& value, const fs::path& folder) {
  if (!value.string().starts_with('=')) return {read_folder(value, folder), value.place};
  return {fs::path(expand(value).substr(1)).relative_path(), value.place};
}

const std::string& read_file_name(const Value& value) {
  const std::string& name = value.word("-_.+");
  if (name.starts_with('.')) value.reject("cannot start with a dot");
  return name;
}

FacetSettings read_settings(const Value& table, const fs::path& folder) {
  FacetSettings settings;
  for (const Value& value : table.array_at("includes")) {
    settings.includes.push_back(read_search_folder(value, folder));
  }
  for (const Value& value : table.array_at("library_directories")) {
    settings.library_directories.push_back(read_search_folder(value, folder));
  }
  for (const Value& value : table.array_at("defines")) {
    settings.defines.push_back(read_argument(value));
  }
  for (const Value& value : table.array_at("libraries")) {
    settings.libraries.push_back(read_argument(value));
  }
  for (const Value& value : table.array_at("exports")) settings.exports.push_back(value.word("_"));
  for (const Value& value : table.array_at("bundle")) {
    const std::string& text = read_argument(value);
    const bool is_path = text.find('/') != std::string::npos || fs::exists(folder / text);
    settings.bundle.push_back(
        {is_path ? read_existing(value, folder, expand(value)) : fs::path(text), value.place});
  }
  for (const Value& value : table.array_at("model_files")) {
    const fs::path file = read_argument(value);
    if (file.is_absolute() || std::find(file.begin(), file.end(), "..") != file.end()) {
      value.reject("must stay inside the model's folder");
    }
    settings.model_files.push_back({value.text, value.place});
  }
  return settings;
}

Facet read_facet(const Value& table, Domain domain, bool is_labelled, const fs::path& folder) {
  table.check_keys({"toolchain", "sources", "includes", "defines", "libraries",
                    "library_directories", "exports", "namespace", "artifact", "bundle",
                    "model_files", "uses", "extends"});
  if (!is_word(table.key, "-_")) {
    table.reject("is not a valid label", "use only ASCII letters, digits and `-_`");
  }
  Facet facet{
      .name = table.key, .place = table.key_place, .domain = domain, .is_labelled = is_labelled};
  confine(table, facet, "exports", Domain::Graph);
  confine(table, facet, "namespace", Domain::Graph);
  confine(table, facet, "bundle", Domain::Native);
  facet.toolchain = {"cpp", facet.place};
  if (const Value* name = table.find("toolchain")) facet.toolchain = {name->string(), name->place};
  if (const Value* artifact = table.find("artifact")) facet.artifact = read_file_name(*artifact);
  if (const Value* prefix = table.find("namespace")) facet.symbol_namespace = prefix->word("_.-");
  if (const Value* sources = table.find("sources")) {
    facet.sources.emplace();
    for (const Value& value : sources->array()) {
      facet.sources->push_back({read_existing(value, folder, read_argument(value)), value.place});
    }
  }
  for (const Value& value : table.array_at("extends")) {
    facet.extends.push_back({value.string(), value.place});
  }
  for (const Value& value : table.array_at("uses")) {
    facet.uses.push_back({value.string(), value.place});
  }
  facet.settings = read_settings(table, folder);
  return facet;
}

}  // namespace

std::string_view domain_name(Domain domain) {
  return kDomainNames.at(static_cast<std::size_t>(domain));
}

std::optional<Domain> parse_domain(std::string_view name) {
  const auto* found = std::ranges::find(kDomainNames, name);
  if (found == kDomainNames.end()) return std::nullopt;
  return static_cast<Domain>(found - kDomainNames.begin());
}

fs::path read_folder(const Value& value, const fs::path& folder) {
  fs::path path = read_existing(value, folder, expand(value));
  if (!fs::is_directory(path)) value.place.fail(diagnostic(kWrongKindOfPath, path, "a folder"));
  return path;
}

std::vector<Facet> read_facets(const Value& build, const fs::path& folder) {
  std::vector<Facet> facets;
  for (const Value& table : build.table()) {
    const Domain domain = read_domain(table);
    if (table.table().empty()) {
      table.key_place.fail(diagnostic(kEmptyDomain, table.path()), "add `toolchain = \"cpp\"`");
    }
    // The domain's tables are labelled facets, and its other keys make the unlabelled one.
    const auto is_label = [](const Value& entry) { return entry.kind == Value::Kind::Table; };
    Value unlabelled = table;
    std::erase_if(unlabelled.members, is_label);
    if (!unlabelled.members.empty()) {
      facets.push_back(read_facet(unlabelled, domain, false, folder));
    }
    for (const Value& entry : table.members) {
      if (is_label(entry)) facets.push_back(read_facet(entry, domain, true, folder));
    }
  }
  std::set<std::string> names;
  for (const Facet& facet : facets) {
    if (!names.insert(facet.name).second) {
      facet.place.fail(diagnostic(kDuplicateFacet, facet.name), "give one of them another label");
    }
  }
  return facets;
}

}  // namespace Synps
