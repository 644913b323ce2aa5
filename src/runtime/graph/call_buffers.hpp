#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/joined_context.hpp>

#include "runtime/services.hpp"

namespace Mln {

/// Decides which memory one call of a graph reads and writes, and whose its results are.
class CallBuffers {
 public:
  /// The arguments must outlive this object.
  CallBuffers(const Package::Graph& graph, const Package::Signature& signature, BufferList inputs,
              M::JoinedContext& context)
      : graph_(graph), signature_(signature), inputs_(inputs), context_(context) {}

  /// What `part` gets for input `index`: its own bytes, unless the call would overwrite them
  /// through another input. A state moves to the part's device.
  [[nodiscard]] M::Buffer input(std::size_t index, std::size_t part);

  /// A graph may hand back an input, a weight or one value twice, and it updates only a cache in
  /// place. Gives each result host memory of its own, or the bytes of the input that it aliases.
  [[nodiscard]] std::vector<Buffer> results(std::span<const M::Tensor> tensors);

 private:
  /// Where the bytes of input `index` are during the call.
  [[nodiscard]] const M::Buffer& place_of(std::size_t index) const;
  [[nodiscard]] bool is_shared(const M::Buffer& result, std::span<const M::Tensor> earlier) const;

  const Package::Graph& graph_;
  const Package::Signature& signature_;
  BufferList inputs_;
  M::JoinedContext& context_;
  std::vector<std::pair<std::size_t, M::Buffer>> states_;  // by input
};

}  // namespace Mln
