#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// The rows of the parameter `weight`, `[count, width]`, at integer indices, which are clamped.
class Embedding : public Module {
 public:
  explicit Embedding(Weight table);
  Embedding(std::int64_t count, std::int64_t width);

  Tensor forward(const Tensor& indices, Source at = {});
};

}  // namespace Mln::Sdk::Nn
