#include "runtime/graph/runner.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/call_buffers.hpp"
#include "runtime/graph/specialization.hpp"
#include "runtime/graph/weights.hpp"

namespace Mln {
namespace {

std::vector<M::Program> programs_of(const std::vector<LoadedModule>& modules) {
  std::vector<M::Program> programs;
  programs.reserve(modules.size());
  for (const LoadedModule& each : modules) programs.push_back(each.program);
  return programs;
}

}  // namespace

GraphRunner::GraphRunner(const Package::Graph& graph, const std::vector<LoadedModule>& modules,
                         Services& session)
    : graph_(&graph),
      session_(&session),
      context_(programs_of(modules)),
      probe_(graph.entrypoint),
      volatile_weights_(volatile_runs(graph)) {
  for (const LoadedModule& each : modules) {
    probe_.add_part(each.device, each.program, session.recorder());
  }
  for (const Package::Signature& signature : graph.signatures) {
    functions_.push_back(find_function(signature, modules));
  }
}

GraphRunner::Function GraphRunner::find_function(const Package::Signature& signature,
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

std::vector<Buffer> GraphRunner::run(BufferList inputs, const M::Cancellation& cancellation) {
  std::vector<Buffer> results;
  if (Recorder* recorder = session_->recorder()) {
    probe_.record(*recorder, context_, [&] { results = call(inputs, cancellation); });
  } else {
    results = call(inputs, cancellation);
  }
  // The device has let go of what it read, but the host may have read some too.
  for (const Package::Payload& weights : volatile_weights_) weights.evict();
  return results;
}

std::vector<Buffer> GraphRunner::call(BufferList inputs, const M::Cancellation& cancellation) {
  Specialization choice = choose_specialization(*graph_, inputs);
  const Package::Signature& signature = graph_->signatures[choice.index];
  const Function& function = functions_[choice.index];

  CallBuffers buffers(*graph_, signature, inputs, context_);
  std::vector<M::Argument> arguments;
  arguments.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (signature.inputs[i].by_value) {
      std::int32_t value = 0;
      inputs[i].get().read(std::as_writable_bytes(std::span(&value, 1)));
      arguments.emplace_back(value);
    } else {
      arguments.emplace_back(M::Tensor(buffers.input(i, function.first_parts[i]),
                                       signature.inputs[i].dtype, std::move(choice.shapes[i])));
    }
  }
  return buffers.results(
      function.stages.empty()
          ? context_.invoke(function.whole, arguments, &cancellation)
          : context_.invoke(function.stages, arguments, signature.results.size(), &cancellation));
}

}  // namespace Mln
