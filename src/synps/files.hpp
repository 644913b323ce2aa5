#pragma once

#include <filesystem>
#include <vector>

namespace Synps {

/// The files below `folder`, sorted, through links too; none if it does not exist. Names that
/// start with a dot or end with `~` belong to editors and file managers, and are left out.
[[nodiscard]] std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

}  // namespace Synps
