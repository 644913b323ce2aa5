#pragma once

#include <memory>
#include <vector>

#include <asyncrt/cancellation.hpp>
#include <mln/buffer.hpp>
#include <mlrt/joined_context.hpp>

#include "runtime/graph/loaded_graph.hpp"
#include "runtime/profile/graph_probe.hpp"
#include "runtime/services.hpp"

namespace Mln {

/// One Session's way to call a graph: it turns Buffers into typed tensors and back.
class GraphRunner {
 public:
  /// `session` must outlive this object.
  GraphRunner(std::shared_ptr<const LoadedGraph> loaded, Services& session);

  /// As `Session::invoke` by graph path.
  [[nodiscard]] std::vector<Buffer> run(BufferList inputs, const M::Cancellation& cancellation);

  /// The share of one of several parts in the last call.
  [[nodiscard]] double last_milliseconds(std::size_t part) const {
    return static_cast<double>(context_.last_nanoseconds(part)) / 1e6;
  }

 private:
  [[nodiscard]] std::vector<Buffer> call(BufferList inputs, const M::Cancellation& cancellation);

  std::shared_ptr<const LoadedGraph> loaded_;
  Services* session_;
  M::JoinedContext context_;
  GraphProbe probe_;
};

}  // namespace Mln
