#include <mln/sdk/functional/convolution.hpp>

#include "sdk/graph/extents.hpp"

namespace Mln::Sdk::Functional {
namespace {

std::vector<Tensor> with_bias(std::vector<Tensor> operands, const Tensor& bias) {
  if (bias.def != nullptr || !bias.shape.empty()) operands.push_back(bias);
  return operands;
}

Shape window_of(const Tensor& weights) {
  return weights.shape.size() == 4 ? at_axes(weights.shape, {2, 3}) : Shape{};
}

}  // namespace

std::vector<Tensor> Windowed::infer() const {
  const Tensor& x = operands()[0];
  require(x.shape.size() == 4, "it needs an image [batch, channels, height, width]");
  require(are_amounts(window, 2, 1) && are_amounts(stride, 2, 1) && are_amounts(dilation, 2, 1),
          "the window, the stride and the dilation must each be two positive numbers");
  require(are_amounts(pads, 4, 0), "the pads must be top, bottom, left and right, none negative");
  Shape shape = x.shape;
  for (std::size_t i = 0; i < 2; ++i) {
    const std::int64_t reach = extent_product(Shape{window[i] - 1, dilation[i]});
    const std::int64_t padded = extent_sum(x.shape[2 + i], pads[2 * i] + pads[2 * i + 1]);
    require(reach < known_extent(padded, kMostElements),
            "the window is larger than the padded image");
    if (padded != Tensor::Dynamic) shape[2 + i] = (padded - reach - 1) / stride[i] + 1;
  }
  return {tensor_type(shape, x.dtype)};
}

Conv2D::Conv2D(const Tensor& x, const Tensor& weights, const Tensor& bias, Shape steps,
               Shape margins, Shape spacing, std::int64_t channel_groups)
    : Windowed("Conv2D", with_bias({x, weights}, bias), window_of(weights), std::move(steps),
               std::move(spacing), std::move(margins)),
      groups(channel_groups) {}

std::vector<Tensor> Conv2D::infer() const {
  const Shape& weights = operands()[1].shape;
  require(weights.size() == 4 && is_static(weights),
          "the weights must be a static [outputs, channels / groups, height, width]");
  Tensor result = Windowed::infer()[0];
  for (const Tensor& operand : operands()) {
    require(dtypes_agree(result, operand), "the dtypes differ; insert a Convert");
    result.dtype = common_dtype(result, operand);
  }
  require(groups > 0 && weights[0] % groups == 0, "{} outputs do not split into {} groups",
          weights[0], groups);
  const std::int64_t channels = extent_product(Shape{weights[1], groups});
  require(extents_agree(result.shape[1], channels), "the weights need {} channels", channels);
  require(operands().size() == 2 || operands()[2].shape == Shape{weights[0]},
          "the bias must be [{}]", weights[0]);
  result.shape[1] = weights[0];
  return {result};
}

// Defined here, so that the Compiler and a plugin have one class: a cast compares their tables.
std::vector<Tensor> MaxPool2D::infer() const {
  return Windowed::infer();
}

std::vector<Tensor> AveragePool2D::infer() const {
  require(is_float(operands()[0]), "it needs floats; insert a Convert");
  return Windowed::infer();
}

std::vector<Tensor> Upsample::infer() const {
  const Tensor& x = operands()[0];
  require(factors.size() <= x.shape.size() && are_amounts(factors, factors.size(), 1),
          "it needs positive factors, at most one for each axis");
  Shape shape = x.shape;
  auto extent = shape.end() - std::ssize(factors);
  for (const std::int64_t factor : factors) {
    *extent = extent_product(Shape{*extent, factor});
    ++extent;
  }
  return {tensor_type(shape, x.dtype)};
}

}  // namespace Mln::Sdk::Functional
