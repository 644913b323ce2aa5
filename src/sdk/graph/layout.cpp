#include <mln/sdk/functional/layout.hpp>

#include "sdk/graph/extents.hpp"

namespace Mln::Sdk::Functional {
namespace {

constexpr std::string_view kBadDims = "the extents must be a vector of {} integers";
constexpr std::string_view kOtherCount = "{} has another number of elements";
constexpr std::string_view kNoBroadcast = "it does not broadcast to {} along the axes {}";
constexpr std::string_view kBadValue = "the value must be a scalar of the same dtype";

/// Whether some choice of the dynamic extents gives both shapes as many elements.
bool may_hold_as_many(const Shape& a, const Shape& b) {
  if (!is_static(a)) return !is_static(b) || may_hold_as_many(b, a);
  const std::int64_t count = static_elements(a);
  const std::int64_t part = static_elements(b);
  return is_static(b) || part == 0 ? count == part : count % part == 0;
}

bool broadcasts_along(const Tensor& x, const Shape& out, const std::vector<std::int64_t>& axes) {
  return has_distinct_axes(Tensor(out), axes) &&
         std::ranges::equal(x.shape, at_axes(out, axes), broadcasts_to);
}

bool is_pad_value(const Tensor& value, const Tensor& x) {
  return value.shape.empty() && dtypes_agree(x, value);
}

}  // namespace

std::vector<Tensor> Reshape::infer() const {
  const Tensor& x = operands()[0];
  const std::size_t open = dynamic_axes(shape).size();
  require(open <= 1 || open == dynamic_axes(x.shape).size(), "{} has several dynamic extents",
          shape);
  require(open != 1 || !has_zero_extent(shape), "{} has a dynamic extent beside an empty one",
          shape);
  require(may_hold_as_many(x.shape, shape), kOtherCount, shape);
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> DynamicReshape::infer() const {
  const Tensor& x = operands()[0];
  require(are_index_vectors(std::span(operands()).subspan(1), shape.size()), kBadDims,
          shape.size());
  require(may_hold_as_many(x.shape, shape), kOtherCount, shape);
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> Flatten::infer() const {
  const Tensor& x = operands()[0];
  require(has_axis(x, first) && has_axis(x, last) && first <= last, "there are no axes {} to {}",
          first, last);
  const std::int64_t merged = extent_product(std::span(x.shape).subspan(first, last - first + 1));
  return {tensor_type(spliced(x.shape, first, last, {merged}), x.dtype)};
}

std::vector<Tensor> Unflatten::infer() const {
  const Tensor& x = operands()[0];
  require(has_axis(x, axis), "there is no axis {}", axis);
  require(are_amounts(sizes, sizes.size(), Tensor::Dynamic) && dynamic_axes(sizes).size() <= 1,
          "{} has a negative extent or several dynamic ones", sizes);
  require(is_static(sizes) || !has_zero_extent(sizes),
          "{} has a dynamic extent beside an empty one", sizes);
  const std::int64_t whole = x.shape[axis];
  require(may_hold_as_many({whole}, sizes), "axis {} does not split into {}", axis, sizes);
  Shape parts = sizes;
  if (whole != Tensor::Dynamic && !is_static(sizes)) {
    std::ranges::replace(parts, Tensor::Dynamic, whole / static_elements(sizes));
  }
  return {tensor_type(spliced(x.shape, axis, axis, parts), x.dtype)};
}

std::vector<Tensor> Transpose::infer() const {
  const Tensor& x = operands()[0];
  require(permutation.size() == x.shape.size() && has_distinct_axes(x, permutation),
          "the order must have each axis once");
  return {tensor_type(at_axes(x.shape, permutation), x.dtype)};
}

std::vector<Tensor> Reverse::infer() const {
  const Tensor& x = operands()[0];
  require(has_distinct_axes(x, axes), "an axis is repeated or out of range");
  return {tensor_type(x.shape, x.dtype)};
}

std::vector<Tensor> Concatenate::infer() const {
  const Tensor& a = operands()[0];
  const Tensor& b = operands()[1];
  require(dtypes_agree(a, b), "the dtypes differ; insert a Convert");
  require(has_axis(a, axis), "there is no axis {}", axis);
  const auto others = other_axes(a.shape.size(), {axis});
  require(a.shape.size() == b.shape.size() &&
              shapes_agree(at_axes(a.shape, others), at_axes(b.shape, others)),
          "the shapes may differ only along axis {}", axis);
  Shape shape = a.shape;
  std::ranges::transform(a.shape, b.shape, shape.begin(), known_extent);
  shape[axis] = extent_sum(a.shape[axis], b.shape[axis]);
  return {tensor_type(shape, common_dtype(a, b))};
}

std::vector<std::int64_t> Broadcast::source_axes() const {
  const Shape& source = operands().back().shape;
  std::vector<std::int64_t> open = dynamic_axes(shape);
  if (operands().size() == 2) {
    return source.size() == shape.size() || open.empty() ? open : dynamic_axes(source);
  }
  for (std::int64_t& axis : open) axis = std::ranges::find(axes, axis) - axes.begin();
  return open;
}

std::vector<Tensor> Broadcast::infer() const {
  const Tensor& x = operands()[0];
  require(broadcasts_along(x, shape, axes), kNoBroadcast, shape, axes);
  const std::vector<std::int64_t> sources = source_axes();
  require(sources.size() == dynamic_axes(shape).size() &&
              has_distinct_axes(operands().back(), sources) &&
              (operands().size() == 2 || std::ranges::count(at_axes(x.shape, sources), 1) == 0),
          "it needs a shape source with the dynamic extents of {}", shape);
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> DynamicBroadcast::infer() const {
  const Tensor& x = operands()[0];
  require(are_index_vectors(std::span(operands()).subspan(1), shape.size()), kBadDims,
          shape.size());
  require(broadcasts_along(x, shape, axes), kNoBroadcast, shape, axes);
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> Expand::infer() const {
  const Shape& own = operands()[0].shape;
  const Shape& other = operands()[1].shape;
  Shape shape = joined(Shape(std::max(own.size(), other.size()) - own.size(), 1), own);
  auto extent = shape.end() - std::ssize(other);
  for (const std::int64_t wanted : other) {
    require(*extent == 1 || broadcasts_to(wanted, *extent), "the shapes do not broadcast");
    if (wanted != 1) *extent = *extent == 1 ? wanted : known_extent(*extent, wanted);
    ++extent;
  }
  return {tensor_type(shape, operands()[0].dtype)};
}

std::vector<Tensor> Pad::infer() const {
  const Tensor& x = operands()[0];
  const std::size_t rank = x.shape.size();
  require(is_pad_value(operands()[1], x), kBadValue);
  require(are_amounts(low, rank, -kMostElements) && are_amounts(high, rank, -kMostElements) &&
              are_amounts(interior, rank, 0),
          "it needs three amounts for each axis, at most 2^48, and the interior ones not negative");
  Shape shape = x.shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] == Tensor::Dynamic) continue;
    const std::int64_t spread = extent_product(Shape{shape[axis], interior[axis] + 1});
    require(spread <= kMostElements, "the result has too many elements");
    shape[axis] = std::max<std::int64_t>(spread - interior[axis], 0) + low[axis] + high[axis];
    require(shape[axis] >= 0, "it removes more than axis {} has", axis);
  }
  return {tensor_type(shape, common_dtype(x, operands()[1]))};
}

std::vector<Tensor> DynamicPad::infer() const {
  const Tensor& x = operands()[0];
  require(is_pad_value(operands()[1], x), kBadValue);
  require(are_index_vectors(std::span(operands()).subspan(2), x.shape.size()),
          "the amounts must be vectors of {} integers", x.shape.size());
  require(shape.size() == x.shape.size(), "{} has another rank", shape);
  return {tensor_type(shape, common_dtype(x, operands()[1]))};
}

}  // namespace Mln::Sdk::Functional
