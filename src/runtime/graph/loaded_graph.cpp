#include "runtime/graph/loaded_graph.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/weights.hpp"

namespace Mln {
namespace {

using Function = LoadedGraph::Function;

Function find_function(const Package::Signature& signature,
                       const std::vector<LoadedModule>& modules) {
  Function function{.first_parts = std::vector<std::size_t>(signature.inputs.size())};
  if (!modules.front().module->is_part) {
    function.whole = modules.front().program.function(signature.symbol);
    return function;
  }
  std::vector<bool> is_used(signature.inputs.size());
  for (const Package::Stage& stage : signature.stages) {
    const auto found = std::ranges::find(
        modules, stage.device, [](const LoadedModule& each) { return each.module->device; });
    const std::size_t part = found - modules.begin();
    M::Stage& added = function.stages.emplace_back(
        M::Stage{part, found->program.function(stage.symbol), {}, stage.results});
    for (const auto& [value, by_value] : stage.inputs) {
      added.inputs.push_back({value, by_value});
      if (value >= is_used.size() || is_used[value]) continue;
      is_used[value] = true;
      function.first_parts[value] = part;
    }
  }
  return function;
}

}  // namespace

LoadedGraph::LoadedGraph(const Package::Graph& packed, std::vector<LoadedModule> loaded)
    : graph(packed), modules(std::move(loaded)), volatile_weights(volatile_runs(graph)) {
  for (const Package::Signature& signature : graph.signatures) {
    functions.push_back(find_function(signature, modules));
  }
}

}  // namespace Mln
