#include "runtime/graph/runner.hpp"

#include <algorithm>
#include <utility>

#include <mln/error.hpp>

#include "runtime/buffer_data.hpp"
#include "runtime/graph/specialization.hpp"
#include "runtime/graph/weights.hpp"

namespace Mln {
namespace {

using Alias = std::pair<std::size_t, std::size_t>;

constexpr Error kReadOnlyAlias{1102, "graph `{}` updates input {} in place, and it is read-only"};
constexpr Error kSharedAlias{3120,
                             "graph `{}` updates inputs {} and {} in place, and they are the "
                             "same Buffer"};
constexpr Error kMisfitAlias{3121,
                             "graph `{}`: result {}, of {} bytes, does not fit input {}, of {}"};

bool overlap(const M::Buffer& a, const M::Buffer& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.bytes().data());
  const auto second = reinterpret_cast<std::uintptr_t>(b.bytes().data());
  return first < second + b.size() && second < first + a.size();
}

/// What the graph gets for input `index`: its own bytes, unless the call would overwrite them
/// through another input.
M::Buffer input_storage(const Package::Graph& graph, const Package::Signature& signature,
                        BufferList inputs, std::size_t index) {
  const M::Buffer& storage = storage_of(inputs[index]);
  const bool updated = std::ranges::count(signature.aliases, index, &Alias::second) != 0;
  if (updated && storage.is_read_only()) {
    raise(diagnostic(kReadOnlyAlias, graph.entrypoint, index)
              .with_help("pass `State::data()`, or a `clone()`"));
  }
  for (const auto& [result, other] : signature.aliases) {
    if (other == index || !overlap(storage, storage_of(inputs[other]))) continue;
    if (updated) raise(kSharedAlias, graph.entrypoint, index, other);
    return M::Buffer::copy_of(storage.bytes());
  }
  return storage;
}

/// A graph may hand back an input, a weight or one value twice, and it updates only a cache in
/// place. Gives each result bytes of its own, or those of the input that it aliases.
std::vector<Buffer> own_results(const Package::Graph& graph, const Package::Signature& signature,
                                BufferList inputs, const std::vector<M::Tensor>& tensors) {
  std::vector<Buffer> results;
  std::vector<Alias> to_write_back;
  for (const M::Tensor& tensor : tensors) {
    const M::Buffer& storage = tensor.buffer();
    const auto shares = [&](const Buffer& other) { return overlap(storage, storage_of(other)); };
    bool in_place = false;
    const auto alias = std::ranges::find(signature.aliases, results.size(), &Alias::first);
    if (alias != signature.aliases.end()) {
      const M::Buffer& target = storage_of(inputs[alias->second]);
      if (storage.size() != target.size()) {
        raise(kMisfitAlias, graph.entrypoint, alias->first, storage.size(), alias->second,
              target.size());
      }
      in_place = storage.bytes().data() == target.bytes().data();
      if (!in_place) to_write_back.push_back(*alias);
    }
    const bool copy = !in_place && (storage.is_read_only() || std::ranges::any_of(inputs, shares) ||
                                    std::ranges::any_of(results, shares));
    results.push_back(buffer_from({copy ? M::Buffer::copy_of(storage.bytes()) : storage,
                                   tensor.shape(), signature.results.at(results.size()).dtype}));
  }
  for (const auto& [result, input] : to_write_back) {
    const M::Buffer& target = storage_of(inputs[input]);
    std::ranges::copy(storage_of(results[result]).bytes(), target.mutable_bytes().begin());
    results[result] =
        buffer_from({target, tensors[result].shape(), signature.results[result].dtype});
  }
  return results;
}

}  // namespace

GraphRunner::GraphRunner(const Package::Graph& graph, const M::Program& program,
                         const std::string& device, Services& session)
    : graph_(&graph),
      session_(&session),
      context_(program),
      probe_(graph.entrypoint, device, program, session.recorder()),
      volatile_weights_(volatile_runs(graph)) {
  for (const Package::Signature& signature : graph.signatures) {
    functions_.push_back(program.function(signature.symbol));
  }
}

std::vector<Buffer> GraphRunner::run(BufferList inputs, const M::Cancellation& cancellation) {
  Specialization choice = choose_specialization(*graph_, inputs);
  const Package::Signature& signature = graph_->signatures[choice.index];

  std::vector<M::Argument> arguments;
  arguments.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (signature.inputs[i].by_value) {
      std::int32_t value = 0;
      inputs[i].get().read(std::as_writable_bytes(std::span(&value, 1)));
      arguments.emplace_back(value);
    } else {
      arguments.emplace_back(M::Tensor(input_storage(*graph_, signature, inputs, i),
                                       signature.inputs[i].dtype, std::move(choice.shapes[i])));
    }
  }

  const M::FunctionId function = functions_[choice.index];
  Recorder* recorder = session_->recorder();
  std::vector<Buffer> results = own_results(
      *graph_, signature, inputs,
      recorder == nullptr ? context_.invoke(function, arguments, &cancellation)
                          : probe_.invoke(*recorder, context_, function, arguments, cancellation));
  // The device has let go of what it read, but the host may have read some too.
  for (const Package::Payload& weights : volatile_weights_) weights.evict();
  return results;
}

}  // namespace Mln
