#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// Calls the function that a native provider publishes with PUBLISH_PRIMITIVE as `module.name`:
///
///     operations.insert<HostPrimitive>("audio.denoise", std::vector{x, level}, std::vector{x});
///
/// Each result has the shape and the dtype of one of `like`, whose elements are not used. That is a
/// value of the graph, or for a static shape just `Tensor(shape, dtype)`. An open dtype is f32.
class HostPrimitive final : public Operation {
 public:
  using First = std::string;
  HostPrimitive(std::string primitive, const std::vector<Tensor>& inputs,
                const std::vector<Tensor>& like);
  std::string name;
  /// The operands after these are those of `like` that have a dynamic extent.
  std::size_t input_count;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;

  std::vector<Tensor> types_;
};

}  // namespace Mln::Sdk::Functional
