#pragma once

#include "synps/products.hpp"
#include "synps/steps/context.hpp"

namespace Synps {

/// The entrypoints of a provider for another architecture, which only running it can tell. It is
/// loaded under qemu-user, by list_exports.c.
[[nodiscard]] Mln::Exports foreign_exports(Context& context, const BuiltModule& provider);

/// Throws Diagnostic E125 if there is no emulator for `target`'s architecture on PATH.
[[nodiscard]] std::filesystem::path find_emulator(const Target& target);

}  // namespace Synps
