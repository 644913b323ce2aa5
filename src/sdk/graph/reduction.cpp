// The checks and result types of the operations that look at whole axes.

#include <mln/sdk/functional/normalization.hpp>
#include <mln/sdk/functional/ordering.hpp>
#include <mln/sdk/functional/reduction.hpp>

#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {

std::vector<Tensor> AxisReduction::infer() const {
  const Tensor& x = operands()[0];
  require(has_distinct_axes(x, axes), "an axis is repeated or out of range");
  // Their sum would be their or, where NumPy counts.
  require(kind() != "ReduceSum" || x.dtype != DType::Bool, "it needs numbers; insert a Convert");
  return {tensor_type(at_axes(x.shape, other_axes(x.shape.size(), axes)), x.dtype)};
}

std::vector<Tensor> Reduce::infer() const {
  const Tensor& x = operands()[0];
  const Tensor& initial = operands()[1];
  require(initial.shape.empty(), "the initial value must be a scalar");
  require(dtypes_agree(x, initial), "the dtypes differ; insert a Convert");
  const Tensor result = tensor_type(AxisReduction::infer()[0].shape, common_dtype(x, initial));
  const bool is_bitwise =
      reduction == Reduction::And || reduction == Reduction::Or || reduction == Reduction::Xor;
  require(!is_bitwise || !is_float(result), "it needs integers or bools; insert a Convert");
  require(result.shape == shape, "the result is {}, not {}", result.shape, shape);
  return {result};
}

std::vector<Tensor> Sort::infer() const {
  require(!operands().empty(), "there is nothing to sort");
  const Tensor& keys = operands()[0];
  require(has_axis(keys, axis), "there is no axis {}", axis);
  std::vector<Tensor> types;
  for (const Tensor& x : operands()) {
    require(shapes_agree(x.shape, keys.shape), "the shapes differ");
    types.push_back(tensor_type(keys.shape, x.dtype));
  }
  return types;
}

std::vector<Tensor> BatchNorm::result_types(std::size_t vectors) const {
  Tensor result = tensor_type(operands()[0].shape, std::nullopt);
  require(has_axis(result, axis), "there is no axis {}", axis);
  for (const Tensor& operand : operands()) {
    require(is_float(operand), "it needs floats; insert a Convert");
    require(dtypes_agree(result, operand), "the dtypes differ; insert a Convert");
    result.dtype = common_dtype(result, operand);
  }
  const Tensor vector = tensor_type({result.shape[axis]}, result.dtype);
  for (std::size_t i = 1; i <= vectors; ++i) {
    require(shapes_agree(operands()[i].shape, vector.shape),
            "operand {} must be {}, an element for each feature", i, vector.shape);
  }
  return {result, vector, vector};
}

std::vector<Tensor> BatchNormInference::infer() const {
  return {result_types(4)[0]};
}

std::vector<Tensor> BatchNormTraining::infer() const {
  return result_types(2);
}

std::vector<Tensor> BatchNormGrad::infer() const {
  require(shapes_agree(operands()[0].shape, operands()[4].shape), "the gradient has another shape");
  return result_types(3);
}

}  // namespace Mln::Sdk::Functional
