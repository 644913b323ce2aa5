#pragma once

// What each `[[hooks]]` table names. A graph export runs in the Compiler, and an orchestration
// facet in the Runtime.

#include <vector>

#include "synps/products.hpp"

namespace Synps {

/// The package of `reference`: by an alias of the root, or by its name. Throws E197.
[[nodiscard]] const Package& package_of(const Reference& reference, const Project& project);

/// The orchestration facet of a run-time hook; null if `hook` names a graph export. Throws E195 to
/// E197 if it names neither.
[[nodiscard]] const Facet* hook_facet(const Hook& hook, const Project& project);

/// Whether a hook runs `target`, which must then be built though it has no entrypoint.
[[nodiscard]] bool is_hook(const Target& target, const Project& project);

/// The run-time hooks, in file order. Throws E196 for a facet with no `forward`, and E198 for a
/// path that is none of `entrypoints` and no graph.
[[nodiscard]] std::vector<Mln::Package::Hook> route_hooks(
    const Project& project, const Products& products,
    const std::vector<Mln::Package::Entrypoint>& entrypoints);

}  // namespace Synps
