#pragma once

#include <string>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <mln/buffer.hpp>
#include <mln/package.hpp>
#include <mlrt/joined_context.hpp>

#include "runtime/profile/graph_probe.hpp"
#include "runtime/services.hpp"

namespace Mln {

/// One of a graph's modules, on its device.
struct LoadedModule {
  const Package::GraphModule* module;
  M::Program program;
  std::string device;  ///< The URI by which the host knows where it runs.
};

/// One Session's way to call a graph: it turns Buffers into typed tensors and back.
class GraphRunner {
 public:
  /// `modules` are one whole module, or the graph's parts. `graph` and `session` must outlive this
  /// object.
  GraphRunner(const Package::Graph& graph, const std::vector<LoadedModule>& modules,
              Services& session);

  /// As `Session::invoke` by graph path.
  [[nodiscard]] std::vector<Buffer> run(BufferList inputs, const M::Cancellation& cancellation);

  /// The share of one of several parts in the last call.
  [[nodiscard]] double last_milliseconds(std::size_t part) const {
    return static_cast<double>(context_.last_nanoseconds(part)) / 1e6;
  }

 private:
  /// How to compute one signature: by `stages`, if there are any.
  struct Function {
    M::FunctionId whole{};
    std::vector<M::Stage> stages{};
    /// For each input, the part that first uses it.
    std::vector<std::size_t> first_parts{};
  };

  [[nodiscard]] static Function find_function(const Package::Signature& signature,
                                              const std::vector<LoadedModule>& modules);
  [[nodiscard]] std::vector<Buffer> call(BufferList inputs, const M::Cancellation& cancellation);

  const Package::Graph* graph_;
  Services* session_;
  std::vector<Function> functions_;  // one for each signature
  M::JoinedContext context_;
  GraphProbe probe_;
  std::vector<Package::Payload> volatile_weights_;
};

}  // namespace Mln
