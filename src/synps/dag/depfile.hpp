#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace Synps {

/// The prerequisites of the first Make rule that a compiler or a linker has written.
[[nodiscard]] std::vector<std::string> parse_depfile(std::string_view text);

}  // namespace Synps
