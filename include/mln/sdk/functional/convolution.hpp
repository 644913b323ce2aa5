#pragma once

// Operations on images, `[batch, channels, height, width]`.

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// Slides a window over the padded image. A window that does not fit at least once is an error.
class Windowed : public Operation {
 public:
  /// These three are height, then width.
  Shape window;
  Shape stride;
  Shape dilation;
  /// Top, bottom, left, right.
  Shape pads;

 protected:
  Windowed(std::string_view name, std::vector<Tensor> tensors, Shape size, Shape steps,
           Shape spacing, Shape margins)
      : Operation(name, std::move(tensors)),
        window(std::move(size)),
        stride(std::move(steps)),
        dilation(std::move(spacing)),
        pads(std::move(margins)) {}

  /// The image's type, with one pixel for each place of the window.
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// As PyTorch's `conv2d`. `weights` is `[outputs, channels / groups, height, width]`, and `bias` is
/// `[outputs]`, or `Tensor()` for none.
struct Conv2D final : Windowed {
  Conv2D(const Tensor& x, const Tensor& weights, const Tensor& bias, Shape steps, Shape margins,
         Shape spacing, std::int64_t channel_groups);
  std::int64_t groups;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The padding is the dtype's lowest value.
struct MaxPool2D final : Windowed {
  MaxPool2D(const Tensor& x, Shape size, Shape steps, Shape margins)
      : Windowed("MaxPool2D", {x}, std::move(size), std::move(steps), {1, 1}, std::move(margins)) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The padding is zeros, which count.
struct AveragePool2D final : Windowed {
  AveragePool2D(const Tensor& x, Shape size, Shape steps, Shape margins)
      : Windowed("AveragePool2D", {x}, std::move(size), std::move(steps), {1, 1},
                 std::move(margins)) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Repeats each element along the last axes, one factor for each: nearest-neighbour scaling.
struct Upsample final : Operation {
  Upsample(const Tensor& x, Shape scales)
      : Operation("Upsample", {x}), factors(std::move(scales)) {}
  Shape factors;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
