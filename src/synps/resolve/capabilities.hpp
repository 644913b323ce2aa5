#pragma once

#include <deque>

#include "synps/resolve/package.hpp"

namespace Synps {

/// Gives each package its `providers`, by the `[bindings]` of the first, which is the root. Then
/// leaves out the root's dependencies that were only the alternatives to those.
void bind_capabilities(std::deque<Package>& packages);

}  // namespace Synps
