#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// The square window of `MaxPool2D` and `AveragePool2D`.
class Pool2D : public Module {
 public:
  /// A `stride` of 0 is the window's size.
  explicit Pool2D(std::int64_t window, std::int64_t stride = 0, std::int64_t padding = 0)
      : window_(2, window), stride_(2, stride == 0 ? window : stride), padding_(4, padding) {}

 protected:
  Shape window_;
  Shape stride_;
  Shape padding_;
};

}  // namespace Mln::Sdk::Nn
