#pragma once

// Patterns over graph paths: dotted segments, of which `*` stands for any one.

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace Mln::Compiler {

/// The start of `path` that `pattern` matches, if it matches `path` or a path above it.
[[nodiscard]] std::optional<std::string_view> matched_prefix(std::string_view pattern,
                                                             std::string_view path);

/// The help for a pattern that matches none of `paths`: those at the depth where it stops matching.
[[nodiscard]] std::string nearest_paths(std::string_view pattern,
                                        const std::set<std::string>& paths);

}  // namespace Mln::Compiler
