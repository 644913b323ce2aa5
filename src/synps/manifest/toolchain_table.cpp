#include "synps/manifest/toolchain_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "synps/suggestion.hpp"

namespace Synps {
namespace {

using Tables = std::span<const ToolchainTable>;

constexpr std::array kLanguageNames{"c", "cpp", "rust"};
constexpr const char* kLanguageHelp = "the languages are `c`, `cpp` and `rust`";

std::optional<Language> parse_language(std::string_view name) {
  const auto* found = std::ranges::find(kLanguageNames, name);
  if (found == kLanguageNames.end()) return std::nullopt;
  return static_cast<Language>(found - kLanguageNames.begin());
}

std::string_view family_of(const ToolchainTable& table) {
  return std::string_view(table.name).substr(0, table.name.find('.'));
}

bool is_table(const Value& value) {
  return value.kind == Value::Kind::Table;
}

Value checked_text(const Value& value) {
  if (value.string().empty()) value.reject("has an empty string");
  return value;
}

void read_keys(const Value& keys, ToolchainTable& table) {
  keys.check_keys({"language", "compiler", "linker", "archiver", "triple", "flags"});
  if (const Value* name = keys.find("language")) {
    table.language = parse_language(name->string());
    if (!table.language) name->place.fail(diagnostic(kUnknownLanguage, name->text), kLanguageHelp);
    if (parse_language(family_of(table)).value_or(*table.language) != table.language) {
      name->reject("disagrees with the table's name", "remove it");
    }
  }
  if (const Value* value = keys.find("compiler")) table.compiler = checked_text(*value);
  if (const Value* value = keys.find("linker")) table.linker = checked_text(*value);
  if (const Value* value = keys.find("archiver")) table.archiver = checked_text(*value);
  if (const Value* value = keys.find("triple")) table.triple = checked_text(*value);
  for (const Value& flag : keys.array_at("flags")) table.flags.push_back(checked_text(flag));
}

/// `table` starts as a copy of its parent, under its own name.
void read_tree(const Value& value, ToolchainTable table, std::vector<ToolchainTable>& tables) {
  if (value.key != "*" && !is_word(value.key, "-_")) {
    value.reject("is not a valid name", "use only ASCII letters, digits and `-_`, or `\"*\"`");
  }
  Value keys = value;
  std::erase_if(keys.members, is_table);
  read_keys(keys, table);
  table.place = value.key_place;
  table.is_only_a_parent = keys.members.empty() && !value.members.empty();
  if (table.language) {
    tables.push_back(table);
  } else if (!table.is_only_a_parent) {
    value.key_place.fail(diagnostic(kUnknownLanguage, family_of(table)),
                         message("{}; a table of another name needs `language`", kLanguageHelp));
  }
  for (const Value& entry : value.members) {
    if (!is_table(entry)) continue;
    ToolchainTable child = table;
    child.name += "." + entry.key;
    child.selectors.push_back(entry.key);
    read_tree(entry, std::move(child), tables);
  }
}

const ToolchainTable& named_table(const Facet& facet, Tables root, Tables own) {
  const auto& [name, place] = facet.toolchain;
  std::vector<std::string> names(kLanguageNames.begin(), kLanguageNames.end());
  for (const Tables tables : {root, own}) {
    for (const ToolchainTable& table : tables) {
      if (table.name != name) {
        if (std::ranges::count(names, table.name) == 0) names.push_back(table.name);
        continue;
      }
      const auto domain = table.selectors.empty() ? std::nullopt : parse_domain(table.selectors[0]);
      if (domain.value_or(facet.domain) == facet.domain) return table;
      place.fail(diagnostic(kUndeclaredToolchain, name, domain_name(facet.domain)),
                 message("declare one below `[toolchain.{}.{}]`", family_of(table),
                         domain_name(facet.domain)));
    }
  }
  const bool is_full_name = name.find('.') != std::string::npos;
  place.fail(diagnostic(is_full_name ? kUnknownToolchain : kUnknownLanguage, name),
             suggestion(name, names));
}

/// How many of its selectors are names, then how many it has.
std::pair<std::size_t, std::size_t> specificity(const ToolchainTable& table) {
  const std::size_t count = table.selectors.size();
  return {count - std::ranges::count(table.selectors, "*"), count};
}

const ToolchainTable* fitting_table(const Facet& facet, std::string_view architecture,
                                    Tables tables) {
  const auto fits = [&](const std::string& selector) {
    return selector == "*" || selector == domain_name(facet.domain) || selector == facet.name ||
           selector == architecture;
  };
  const ToolchainTable* best = nullptr;
  const ToolchainTable* rival = nullptr;
  for (const ToolchainTable& table : tables) {
    if (family_of(table) != facet.toolchain.value || table.is_only_a_parent) continue;
    if (!std::ranges::all_of(table.selectors, fits)) continue;
    if (best == nullptr || specificity(table) > specificity(*best)) {
      best = &table;
      rival = nullptr;
    } else if (specificity(table) == specificity(*best)) {
      rival = &table;
    }
  }
  if (rival != nullptr) {
    rival->place.fail(diagnostic(kToolchainTie, best->name, rival->name, facet.name),
                      "make one more specific, or give its full name as the facet's `toolchain`");
  }
  return best;
}

}  // namespace

std::string_view language_name(Language language) {
  return kLanguageNames.at(static_cast<std::size_t>(language));
}

std::vector<ToolchainTable> read_toolchains(std::span<const Value> entries,
                                            const std::filesystem::path& folder) {
  std::vector<ToolchainTable> tables;
  for (const Value& entry : entries) {
    read_tree(entry, {.name = entry.key, .folder = folder, .language = parse_language(entry.key)},
              tables);
  }
  return tables;
}

Language choose_language(const Facet& facet, Tables root, Tables own) {
  std::optional<Language> language = parse_language(facet.toolchain.value);
  if (!language) language = named_table(facet, root, own).language;
  if (language == Language::Rust && facet.domain != Domain::Native) {
    facet.toolchain.place.fail(diagnostic(kLanguageInDomain, domain_name(facet.domain)),
                               "write `cpp` or `c`");
  }
  return *language;
}

ToolchainChoice choose_toolchain(const Facet& facet, std::string_view architecture, Tables root,
                                 Tables own) {
  const Language language = choose_language(facet, root, own);
  if (!parse_language(facet.toolchain.value)) return {language, &named_table(facet, root, own)};
  const ToolchainTable* table = fitting_table(facet, architecture, root);
  return {language, table != nullptr ? table : fitting_table(facet, architecture, own)};
}

}  // namespace Synps
