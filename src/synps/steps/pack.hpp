#pragma once

#include "synps/entrypoints.hpp"
#include "synps/steps/context.hpp"

namespace Synps {

/// Writes the artifact unless it is up to date, and returns its path.
std::filesystem::path pack(Context& context, const Products& products,
                           const Entrypoints& entrypoints);

}  // namespace Synps
