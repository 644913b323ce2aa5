#pragma once

#include <cstdint>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// PyTorch's `Conv2d` on `[batch, channels, height, width]`, with the parameters `weight`,
/// `[out, in / groups, height, width]`, and `bias`.
class Conv2D : public Module {
 public:
  /// A square kernel. A `padding` of -1 keeps the size at stride 1, as PyTorch's `"same"`.
  Conv2D(std::int64_t in, std::int64_t out, std::int64_t kernel = 1, std::int64_t stride = 1,
         std::int64_t padding = -1, std::int64_t dilation = 1, std::int64_t groups = 1,
         bool bias = true);
  /// `padding` is for height and width, or for top, bottom, left and right.
  Conv2D(std::int64_t in, std::int64_t out, std::int64_t height, std::int64_t width, Shape stride,
         Shape padding, Shape dilation, std::int64_t groups, bool bias = true);

  Tensor forward(const Tensor& x, Source at = {});

 private:
  Shape stride_;
  Shape padding_;
  Shape dilation_;
  std::int64_t groups_;
};

}  // namespace Mln::Sdk::Nn
