#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <mln/package.hpp>
#include <mlrt/graphrt.hpp>

namespace Mln {

/// Where a graph will run.
struct Placement {
  const Package::GraphModule* module;
  std::string device;  ///< A URI.
};

/// The most demanding module of `graph` that this machine runs, on `backend` unless that is empty.
///
/// Throws Diagnostic E3056 if none is for `backend`, and E3058, naming the feature, if this CPU is
/// too old for all of them.
[[nodiscard]] Placement place_graph(const Package::Graph& graph, std::string_view backend);

/// Loads `module` with the standard kernels, and the weights where they lie. `graph` must outlive
/// the result.
[[nodiscard]] M::Program load_program(const Package::Graph& graph,
                                      const Package::GraphModule& module,
                                      std::shared_ptr<M::Device> device);

}  // namespace Mln
