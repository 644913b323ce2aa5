#include <mln/sdk/functional/indexing.hpp>

#include "base/checked.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {

std::vector<Tensor> Reshape::infer() const {
  const Tensor& x = operands()[0];
  require(std::ranges::count(shape, Tensor::Dynamic) <= 1, "{} has several dynamic extents", shape);
  require(is_static(shape) || std::ranges::count(shape, 0) == 0,
          "{} has a dynamic extent beside an empty one", shape);
  require(
      !is_static(x.shape) || !is_static(shape) || element_count(x.shape) == element_count(shape),
      "{} has another number of elements", shape);
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> Gather::infer() const {
  const Tensor& table = operands()[0];
  const Tensor& indices = operands()[1];
  require(has_axis(table, axis), "the table has no axis {}", axis);
  require(table.shape[axis] != 0, "the table is empty");
  require(!is_float(indices), "the indices must be integers");
  Shape shape = table.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  return {tensor_type(shape, table.dtype)};
}

DynamicSlice::DynamicSlice(const Tensor& x, const std::vector<Tensor>& starts, Shape extents)
    : Operation("DynamicSlice", joined({x}, starts)), sizes(std::move(extents)) {}

std::vector<Tensor> DynamicSlice::infer() const {
  const Tensor& x = operands()[0];
  require(operands().size() == x.shape.size() + 1 &&
              std::all_of(operands().begin() + 1, operands().end(), is_int32_scalar),
          "it needs one i32 scalar start for each axis");
  const auto fits = [](std::int64_t size, std::int64_t extent) {
    return size >= 0 && (extent == Tensor::Dynamic || size <= extent);
  };
  require(std::ranges::equal(sizes, x.shape, fits), "a block of {} does not fit", sizes);
  return {tensor_type(sizes, x.dtype)};
}

std::vector<Tensor> GetDimensionSize::infer() const {
  require(has_axis(operands()[0], axis), "there is no axis {}", axis);
  return {Tensor({}, DType::Int32)};
}

}  // namespace Mln::Sdk::Functional
