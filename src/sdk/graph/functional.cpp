// The checks and result types of the general operations.

#include <mln/sdk/functional.hpp>

#include "base/checked.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {

std::vector<Tensor> Input::infer() const {
  return {tensor_type(type.shape, type.dtype)};
}

std::vector<Tensor> Const::infer() const {
  require(is_static(weight.shape), "a weight cannot have the dynamic shape {}", weight.shape);
  return {tensor_type(weight.shape, dtype)};
}

std::vector<Tensor> Unary::infer() const {
  const Tensor& x = operands()[0];
  require(domain_ == Domain::Numbers || is_float(x), "it needs floats; insert a Convert");
  return {tensor_type(x.shape, x.dtype)};
}

std::vector<Tensor> Binary::infer() const {
  const Tensor& a = operands()[0];
  const Tensor& b = operands()[1];
  require(dtypes_agree(a, b), "the dtypes differ; insert a Convert");
  const auto broadcasts = [](std::int64_t from, std::int64_t to) {
    return from == 1 || extents_agree(from, to);
  };
  require(b.shape.size() <= a.shape.size() &&
              std::equal(b.shape.rbegin(), b.shape.rend(), a.shape.rbegin(), broadcasts),
          "the second operand does not broadcast to the first");
  return {tensor_type(a.shape, common_dtype(a, b))};
}

std::vector<Tensor> Convert::infer() const {
  return {Tensor(operands()[0].shape, dtype)};
}

std::vector<Tensor> AxisReduction::infer() const {
  const Tensor& x = operands()[0];
  require(has_distinct_axes(x, axes), "an axis is repeated or out of range");
  return {tensor_type(at_axes(x.shape, other_axes(x.shape.size(), axes)), x.dtype)};
}

}  // namespace Mln::Sdk::Functional
