#pragma once

#include <filesystem>

#include <nlohmann/json_fwd.hpp>

#include "synps/build.hpp"

namespace Synps {

/// The plan of a build, after only the steps that lower its graphs. It has the keys of
/// `schedule_graph_plan`, and:
///
///     "package", "version", "platform", "cpu_levels": [level]
///     "entrypoints": [{"name", "facet"}]
///     "toolchains":  [{"name", "language", "architecture", "triple", "compiler", "linker",
///                      "archiver", "flags"}]
///     "facets":      [{"package", "name", "domain", "toolchain": index, "artifact", "is_library",
///                      "sources", "includes", "defines", "libraries", "library_directories",
///                      "bundle", "uses", "exports"}]
///     "weights":     [{"graph": name or null for all without a model, "source", "path"}]
///     "assets":      [{"name", "path"}]
[[nodiscard]] nlohmann::json inspect(const std::filesystem::path& manifest,
                                     const BuildOptions& options, const Installation& installation,
                                     Console& console);

}  // namespace Synps
