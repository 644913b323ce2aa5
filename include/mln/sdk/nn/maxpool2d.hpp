#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// PyTorch's `MaxPool2d` with a square window. A `stride` of 0 is the window's size.
class MaxPool2D : public Module {
 public:
  explicit MaxPool2D(std::int64_t window, std::int64_t stride = 0, std::int64_t padding = 0)
      : window_(2, window), stride_(2, stride == 0 ? window : stride), padding_(4, padding) {}

  Tensor forward(const Tensor& x, Source at = {});

 private:
  Shape window_;
  Shape stride_;
  Shape padding_;
};

}  // namespace Mln::Sdk::Nn
