#pragma once

// The `[toolchain.<language>.<domain>.<label>...]` tables, and which of them a facet gets.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "synps/manifest/facet.hpp"

namespace Synps {

enum class Language { C, Cpp, Rust };

[[nodiscard]] std::string_view language_name(Language language);

/// One table, with what it inherits. Its strings are expanded only if a facet gets it, so that a
/// table for another machine may name that machine's environment.
struct ToolchainTable {
  std::string name;  ///< Such as `cpp.native.aarch64`.
  Place place;
  std::filesystem::path folder;        ///< Of its manifest.
  std::vector<std::string> selectors;  ///< The parts of `name` after the first.
  bool is_only_a_parent = false;       ///< It has tables below it, and no keys.
  std::optional<Language> language;
  std::optional<Value> compiler;
  std::optional<Value> linker;
  std::optional<Value> archiver;
  std::optional<Value> triple;
  std::vector<Value> flags;  ///< Its ancestors' first.
};

/// Checks the entries of the `[toolchain]` table of the manifest in `folder`.
[[nodiscard]] std::vector<ToolchainTable> read_toolchains(std::span<const Value> entries,
                                                          const std::filesystem::path& folder);

struct ToolchainChoice {
  Language language;
  const ToolchainTable* table;  ///< Null if none fits.
};

/// The table that `facet` names in full, else the most specific that fits it on a machine of
/// `architecture`. The tables of its `own` package count only if none of the `root`'s does.
///
/// Throws Diagnostic E121, E122, E131 or E428.
[[nodiscard]] ToolchainChoice choose_toolchain(const Facet& facet, std::string_view architecture,
                                               std::span<const ToolchainTable> root,
                                               std::span<const ToolchainTable> own);

/// The language that `choose_toolchain` gives, which no machine changes.
[[nodiscard]] Language choose_language(const Facet& facet, std::span<const ToolchainTable> root,
                                       std::span<const ToolchainTable> own);

}  // namespace Synps
