#pragma once

// Changes to a manifest that leave every other byte of it as it was. Each returns the new text.

#include <string>

#include "synps/manifest/value.hpp"

namespace Synps {

/// Puts the TOML `replacement` in place of `value`, a string or an inline table.
[[nodiscard]] std::string with_value(const Value& value, const std::string& replacement);

/// Gives `alias` the TOML `source`: in its place if it has one, else after the other dependencies.
[[nodiscard]] std::string with_dependency(const Value& document, const std::string& alias,
                                          const std::string& source);

/// Deletes the lines that define `entry`, one of the `[dependencies]` of `document`.
[[nodiscard]] std::string without_dependency(const Value& document, const Value& entry);

}  // namespace Synps
