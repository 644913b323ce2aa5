#include "runtime/graph/runner.hpp"

#include <utility>

#include "runtime/graph/call_buffers.hpp"
#include "runtime/graph/specialization.hpp"

namespace Mln {
namespace {

std::vector<M::Program> programs_of(const std::vector<LoadedModule>& modules) {
  std::vector<M::Program> programs;
  programs.reserve(modules.size());
  for (const LoadedModule& each : modules) programs.push_back(each.program);
  return programs;
}

}  // namespace

GraphRunner::GraphRunner(std::shared_ptr<const LoadedGraph> loaded, Services& session)
    : loaded_(std::move(loaded)),
      session_(&session),
      context_(programs_of(loaded_->modules)),
      probe_(loaded_->graph.entrypoint) {
  for (const LoadedModule& each : loaded_->modules) {
    probe_.add_part(each.device, each.program, session.recorder());
  }
}

std::vector<Buffer> GraphRunner::run(BufferList inputs, const M::Cancellation& cancellation) {
  std::vector<Buffer> results;
  if (Recorder* recorder = session_->recorder()) {
    probe_.record(*recorder, context_, [&] { results = call(inputs, cancellation); });
  } else {
    results = call(inputs, cancellation);
  }
  // The device has let go of what it read, but the host may have read some too.
  for (const Package::Payload& weights : loaded_->volatile_weights) weights.evict();
  return results;
}

std::vector<Buffer> GraphRunner::call(BufferList inputs, const M::Cancellation& cancellation) {
  const Package::Graph& graph = loaded_->graph;
  Specialization choice = choose_specialization(graph, inputs);
  const Package::Signature& signature = graph.signatures[choice.index];
  const LoadedGraph::Function& function = loaded_->functions[choice.index];

  CallBuffers buffers(graph, signature, inputs, context_);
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
