#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "synps/console.hpp"
#include "synps/installation.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {

/// Runs fetch.py, which describes `request`, and returns its result for each of `sources`. The
/// console shows each after `verb`.
[[nodiscard]] std::vector<std::string> ask_hub(const nlohmann::json& request,
                                               const std::vector<const Source*>& sources,
                                               std::string_view verb,
                                               const Installation& installation, Console& console);

/// The commit that the revision of each of `sources` stands for. With `refresh`, only the Hub's
/// own answer will do, and not one from the cache.
[[nodiscard]] std::vector<std::string> resolve_on_hub(const std::vector<const Source*>& sources,
                                                      bool offline, bool refresh,
                                                      const Installation& installation,
                                                      Console& console);

}  // namespace Synps
