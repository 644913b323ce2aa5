#pragma once

#include <optional>
#include <string>
#include <vector>

#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

/// Constant data of a graph.
struct Weight {
  /// The checkpoint's key. If empty, the parameter's graph path (see `Module::checkpoint_prefix`).
  std::string name{};
  Shape shape{};
  /// If set, every element has this value and no checkpoint is read.
  std::optional<double> value{};
  /// Keys to try, in order, if the checkpoint lacks the first: tied weights are saved under either
  /// of their names.
  std::vector<std::string> alternatives{};
};

}  // namespace Mln::Sdk
