#pragma once

#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace Mln {

/// Parses `text`, nested at most 128 deep.
///
/// Throws Diagnostic E608, which names `source` and the line and column.
[[nodiscard]] nlohmann::json parse_json(std::string_view text, std::string_view source);

}  // namespace Mln
