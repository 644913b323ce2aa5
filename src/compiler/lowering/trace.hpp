#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <mln/sdk/module.hpp>

namespace Mln::Compiler {

/// What a root module's `graph` built for one specialization.
struct Trace {
  struct Alias {
    std::size_t result;
    std::size_t input;
    /// Whether the operations themselves update the input, as they do a cache. Otherwise the
    /// result is copied into it.
    bool in_place;
  };

  std::vector<Sdk::Tensor> inputs;
  std::vector<Sdk::Tensor> results;
  std::vector<Alias> aliases;
  /// The inputs and what the results depend on, each after its operands.
  std::vector<const Sdk::Operation*> operations;
};

/// Whether it is an input or a constant, which computes nothing.
[[nodiscard]] bool is_source(const Sdk::Operation& operation);

/// If `x` is a cache that an operation has updated, that cache as it was before. Else null.
[[nodiscard]] const Sdk::Tensor* cache_before(const Sdk::Tensor& x);

/// `inputs` and what `results` depend on, each after its operands. Throws E2021 on another input.
[[nodiscard]] std::vector<const Sdk::Operation*> in_dependency_order(
    std::span<const Sdk::Tensor> inputs, std::span<const Sdk::Tensor> results);

/// `operations`, still in the order of their dependencies, with nothing before a host primitive but
/// what it or an earlier one needs. IREE makes one submission of all that lies between two calls,
/// so a user of the first one's result there would make the second wait for it.
[[nodiscard]] std::vector<const Sdk::Operation*> host_primitives_first(
    const std::vector<const Sdk::Operation*>& operations);

/// Runs `root.graph` and the hooks on it. Throws E2021 if its results, aliases or use of a cache
/// are not valid.
[[nodiscard]] Trace trace_graph(Sdk::Module& root, const std::vector<Sdk::Tensor>& specialization);

}  // namespace Mln::Compiler
