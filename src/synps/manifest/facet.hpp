#pragma once

#include "synps/manifest/manifest.hpp"

namespace Synps {

/// Checks the `[build]` table of the manifest in `folder`.
[[nodiscard]] std::vector<Facet> read_facets(const Value& build,
                                             const std::filesystem::path& folder);

/// The existing folder that `value` names, after expansion.
[[nodiscard]] std::filesystem::path read_folder(const Value& value,
                                                const std::filesystem::path& folder);

}  // namespace Synps
