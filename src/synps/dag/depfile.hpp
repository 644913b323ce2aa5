#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace Synps {

/// The prerequisites of the one Make rule that a compiler writes for `-MD`.
[[nodiscard]] std::vector<std::string> parse_depfile(std::string_view text);

}  // namespace Synps
