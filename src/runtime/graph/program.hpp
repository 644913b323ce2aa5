#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/graphrt.hpp>

#include "runtime/configuration.hpp"

namespace Mln {

/// Where one module of a graph can run.
struct PlacedModule {
  const Package::GraphModule* module;
  BackendSettings backend;
};

/// A way to run a graph: one whole module, or all of its parts.
using Placement = std::vector<PlacedModule>;

/// Each of the `enabled` backends that `graph` was compiled for, in their order, with the most
/// demanding module that this machine runs. With none enabled, they are those of the artifact.
/// Unless `forced` is empty, only those of that name, URI or kind. A graph's parts go by the
/// backend of the first, and need all of theirs enabled.
///
/// Throws Diagnostic E3056 if that leaves none, and E3058, naming the feature, if this CPU is too
/// old for all of them.
[[nodiscard]] std::vector<Placement> place_graph(const Package::Graph& graph,
                                                 const std::vector<BackendSettings>& enabled,
                                                 std::string_view forced);

/// Loads `module` with `options`, and the weights where they lie. `graph` must outlive the result.
[[nodiscard]] M::Program load_program(const Package::Graph& graph,
                                      const Package::GraphModule& module,
                                      std::shared_ptr<M::Device> device, M::ProgramOptions options);

}  // namespace Mln
