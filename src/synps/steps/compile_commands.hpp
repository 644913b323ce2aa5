#pragma once

#include <span>

#include "synps/steps/tools.hpp"

namespace Synps {

/// Brings `build/compile_commands.json` up to date. Editors watch it, so it is not touched in vain.
void write_compile_commands(const Context& context, std::span<const Compilation> compilations);

}  // namespace Synps
