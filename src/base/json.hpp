#pragma once

#include <memory>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace Mln {

/// Parses `text`, nested at most 128 deep.
///
/// Throws Diagnostic E608, which names `source` and the line and column.
[[nodiscard]] nlohmann::json parse_json(std::string_view text, std::string_view source);

struct DismantleJson {
  void operator()(nlohmann::json* root) const;
};
using JsonDocument = std::unique_ptr<nlohmann::json, DismantleJson>;

/// Like `parse_json`, for the Runtime. The destructor of a plain `json` allocates, and so would end
/// the host's process when memory has run out.
[[nodiscard]] JsonDocument parse_json_document(std::string_view text, std::string_view source);

}  // namespace Mln
