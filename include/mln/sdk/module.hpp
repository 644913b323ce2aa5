#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/sdk/modules.hpp>
#include <mln/sdk/operation.hpp>
#include <mln/sdk/parameters.hpp>
#include <mln/sdk/tensor.hpp>
#include <mln/sdk/weight.hpp>

namespace Mln::Sdk {

/// A part of a graph, with its weights and children. Its code runs while the graph is built, never
/// in deployment.
///
/// An exported root sets `name` and overrides `graph` and `specializations`. A child defines any
/// `forward` that its parent likes. A module and all below it are for one thread at a time.
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  /// The dotted names from the root to this module.
  [[nodiscard]] std::string path() const;
  /// The name that `Session::invoke` takes.
  [[nodiscard]] virtual std::string entrypoint() const;

  /// Builds the results from `inputs`, once for each specialization.
  virtual std::vector<Tensor> graph(std::span<const Tensor> inputs);
  /// Each lists the shape and dtype of every input. A call runs the first that fits its buffers.
  [[nodiscard]] virtual std::vector<std::vector<Tensor>> specializations() const;
  /// Pairs of a result and the input that it overwrites in place. No other input is ever changed.
  [[nodiscard]] virtual std::vector<std::pair<std::size_t, std::size_t>> aliases() const;

  /// A hook point: returns `output` as the project's hooks on `<path>[.<point>]` rewrite it.
  /// `Modules::forward` calls this for a child's results.
  Tensor apply(Tensor output, std::span<const Tensor> inputs = {}, std::string_view point = {});

  Module* parent = nullptr;
  std::string name;
  /// If set, stands for `path()` in the checkpoint keys of the weights in and below this module.
  std::optional<std::string> checkpoint_prefix;
  Modules modules{this};
  Parameters parameters{*this};
  Operations operations{*this};
};

}  // namespace Mln::Sdk
