#pragma once

#include "synps/steps/tool_arguments.hpp"

namespace Synps {

/// Has Cargo build the library of `target`'s crate, and brings `output` up to date with it.
void build_crate(Context& context, const Target& target, const Linkage& linkage,
                 const std::filesystem::path& output);

}  // namespace Synps
