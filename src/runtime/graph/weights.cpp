#include "runtime/graph/weights.hpp"

#include <memory>
#include <span>

#include <mlrt/mapping.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

/// Parameters that follow one another in the weights, and are all volatile or all not.
using Run = std::span<const Package::Parameter>;

std::vector<Run> runs_of(const Package::Graph& graph) {
  std::vector<Run> runs;
  const Package::Parameter* last = nullptr;
  for (const Package::Parameter& parameter : graph.parameters) {
    const bool continues = last != nullptr && parameter.is_volatile == last->is_volatile &&
                           parameter.offset >= last->offset + last->bytes;
    if (!continues) runs.emplace_back(&parameter, 0);
    runs.back() = {runs.back().data(), &parameter + 1};
    last = &parameter;
  }
  return runs;
}

Package::Payload payload_of(const Package::Graph& graph, Run run) {
  const std::uint64_t start = run.front().offset;
  return graph.weights.slice(start, run.back().offset + run.back().bytes - start);
}

M::Buffer storage_of(const Package::Payload& payload, bool is_streamed) {
  if (payload.descriptor() < 0) return read_only_storage(payload);
  return M::Buffer::mapped({payload.bytes(), payload.descriptor(), payload.offset(), is_streamed,
                            std::make_shared<Package::Payload>(payload)});
}

}  // namespace

std::unordered_map<std::string_view, M::Buffer> parameter_buffers(const Package::Graph& graph) {
  std::unordered_map<std::string_view, M::Buffer> buffers;
  for (const Run run : runs_of(graph)) {
    const M::Buffer storage = storage_of(payload_of(graph, run), run.front().is_volatile);
    for (const Package::Parameter& each : run) {
      buffers.emplace(each.name, storage.slice(each.offset - run.front().offset, each.bytes));
    }
  }
  return buffers;
}

std::vector<Package::Payload> volatile_runs(const Package::Graph& graph) {
  std::vector<Package::Payload> payloads;
  for (const Run run : runs_of(graph)) {
    if (run.front().is_volatile) payloads.push_back(payload_of(graph, run));
  }
  return payloads;
}

}  // namespace Mln
