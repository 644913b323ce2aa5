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

std::vector<Tensor> AxisReduction::infer() const {
  const Tensor& x = operands()[0];
  require(has_distinct_axes(x, axes), "an axis is repeated or out of range");
  return {tensor_type(at_axes(x.shape, other_axes(x.shape.size(), axes)), x.dtype)};
}

std::vector<std::int64_t> Contraction::Axes::free(std::size_t rank) const {
  return other_axes(rank, joined(batch, contract));
}

std::vector<Tensor> Contraction::infer() const {
  const Tensor& a = operands()[0];
  const Tensor& b = operands()[1];
  require(dtypes_agree(a, b), "the dtypes differ; insert a Convert");
  require(has_distinct_axes(a, joined(a_axes.batch, a_axes.contract)) &&
              has_distinct_axes(b, joined(b_axes.batch, b_axes.contract)),
          "an axis is repeated or out of range");
  const Shape batch = at_axes(a.shape, a_axes.batch);
  require(shapes_agree(batch, at_axes(b.shape, b_axes.batch)), "the batch extents differ");
  require(shapes_agree(at_axes(a.shape, a_axes.contract), at_axes(b.shape, b_axes.contract)),
          "the contracted extents differ");
  const Shape rows = at_axes(a.shape, a_axes.free(a.shape.size()));
  const Shape columns = at_axes(b.shape, b_axes.free(b.shape.size()));
  return {tensor_type(joined(joined(batch, rows), columns), common_dtype(a, b))};
}

std::vector<Tensor> DotGeneral::infer() const {
  std::vector<Tensor> types = Contraction::infer();
  require(types[0].shape == shape, "the result is {}, not {}", types[0].shape, shape);
  return types;
}

namespace {

/// The axes of a stack of matrices that come before the last two.
std::vector<std::int64_t> stack_axes(const Tensor& x) {
  return other_axes(std::max<std::size_t>(x.shape.size(), 2) - 2, {});
}

}  // namespace

MatMul::MatMul(const Tensor& a, const Tensor& b)
    : Contraction("MatMul", a, b, {stack_axes(b), {std::ssize(a.shape) - 1}},
                  {stack_axes(b), {std::ssize(b.shape) - 2}}) {}

std::vector<Tensor> MatMul::infer() const {
  const std::size_t a_rank = operands()[0].shape.size();
  const std::size_t b_rank = operands()[1].shape.size();
  require(a_rank >= 2 && (b_rank == 2 || b_rank == a_rank),
          "it needs [.., M, K], and [K, N] or [.., K, N] of the same rank");
  return Contraction::infer();
}

}  // namespace Mln::Sdk::Functional
