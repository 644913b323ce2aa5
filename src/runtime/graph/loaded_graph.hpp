#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/joined_context.hpp>

namespace Mln {

/// One of a graph's modules, on its device.
struct LoadedModule {
  const Package::GraphModule* module;
  M::Program program;
  std::string device;  ///< The URI by which the host knows where it runs.
};

/// A graph on its devices, with the names in its signatures looked up. Sessions share it.
struct LoadedGraph {
  /// How to compute one signature: by `stages`, if there are any.
  struct Function {
    M::FunctionId whole{};
    std::vector<M::Stage> stages{};
    /// For each input, the part that first uses it.
    std::vector<std::size_t> first_parts{};
  };

  /// `loaded` are one whole module, or the graph's parts. `packed` must outlive this object.
  LoadedGraph(const Package::Graph& packed, std::vector<LoadedModule> loaded);

  const Package::Graph& graph;
  std::vector<LoadedModule> modules;
  std::vector<Function> functions;  ///< One for each signature.
  std::vector<Package::Payload> volatile_weights;
};

}  // namespace Mln
