#include <mln/sdk/math/shapes.hpp>

#include <mln/sdk/functional.hpp>

#include "sdk/graph/math/call.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk {
namespace {

namespace F = Functional;

/// `values`, with `value` at `axis`.
Shape with(Shape values, std::int64_t axis, std::int64_t value) {
  values[axis] = value;
  return values;
}

Shape for_each_axis(const Tensor& x, std::int64_t value) {
  Shape values(x.shape.size(), value);
  return values;
}

/// The `count` last elements of a dynamic axis.
Tensor tail(const Call& call, const Tensor& x, std::int64_t axis, std::int64_t count) {
  std::vector<Tensor> starts(x.shape.size(), full({}, 0, DType::Int32));
  starts[axis] = extent(x, axis) - count;
  return call.insert<F::DynamicSlice>(x, starts, with(x.shape, axis, count));
}

}  // namespace

Tensor full(Shape shape, double value, std::optional<DType> dtype, Source at) {
  return Call("full", {}, at).insert<F::Const>(Weight{{}, std::move(shape), value}, false, dtype);
}

Tensor constant(std::vector<double> values, Shape shape, std::optional<DType> dtype, Source at) {
  return Call("constant", {}, at).insert<F::Literal>(std::move(values), std::move(shape), dtype);
}

Tensor arange(std::int64_t count, DType dtype, Source at) {
  return Call("arange", {}, at).insert<F::Iota>(Shape{count}, 0, dtype);
}

Tensor extent(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("extent", {x}, at);
  return call.insert<F::GetDimensionSize>(x, call.axis(axis, x.shape.size()));
}

Tensor positions(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("positions", {x}, at);
  const std::int64_t count = x.shape[call.axis(axis, x.shape.size())];
  if (count != Tensor::Dynamic) return arange(count);
  return call.insert<F::DynamicIota>(reshape(extent(x, axis), {1}), Shape{count}, 0, DType::Int32);
}

Tensor reshape(const Tensor& x, Shape shape, Source at) {
  const Call call("reshape", {x}, at);
  const auto open = std::ranges::count(shape, Tensor::Dynamic);
  call.require(open <= 1, "{} has several extents of -1; use flatten and unflatten", shape);
  if (open == 0) return call.insert<F::Reshape>(x, std::move(shape));
  return unflatten(flatten(x), 0, std::move(shape));
}

Tensor flatten(const Tensor& x, std::int64_t first, std::int64_t last, Source at) {
  const Call call("flatten", {x}, at);
  if (x.shape.empty()) return reshape(x, {1});
  return call.insert<F::Flatten>(x, call.axis(first, x.shape.size()),
                                 call.axis(last, x.shape.size()));
}

Tensor unflatten(const Tensor& x, std::int64_t axis, Shape extents, Source at) {
  const Call call("unflatten", {x}, at);
  return call.insert<F::Unflatten>(x, call.axis(axis, x.shape.size()), std::move(extents));
}

Tensor squeeze(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("squeeze", {x}, at);
  axis = call.axis(axis, x.shape.size());
  call.require(x.shape[axis] == 1, "the length of axis {} is not 1", axis);
  if (x.shape.size() == 1) return reshape(x, {});
  const std::int64_t first = std::max<std::int64_t>(axis - 1, 0);
  return flatten(x, first, first + 1);
}

Tensor unsqueeze(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("unsqueeze", {x}, at);
  axis = call.axis(axis, x.shape.size() + 1);
  if (x.shape.empty()) return reshape(x, {1});
  if (axis == std::ssize(x.shape)) return unflatten(x, -1, {x.shape.back(), 1});
  return unflatten(x, axis, {1, x.shape[axis]});
}

Tensor transpose(const Tensor& x, std::int64_t a, std::int64_t b, Source at) {
  const Call call("transpose", {x}, at);
  std::vector<std::int64_t> order = other_axes(x.shape.size(), {});
  std::swap(order[call.axis(a, order.size())], order[call.axis(b, order.size())]);
  return call.insert<F::Transpose>(x, order);
}

Tensor permute(const Tensor& x, const std::vector<std::int64_t>& order, Source at) {
  const Call call("permute", {x}, at);
  std::vector<std::int64_t> axes = order;
  for (std::int64_t& axis : axes) axis = call.axis(axis, x.shape.size());
  return call.insert<F::Transpose>(x, axes);
}

Tensor flip(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("flip", {x}, at);
  return call.insert<F::Reverse>(x, Shape{call.axis(axis, x.shape.size())});
}

Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis, Source at) {
  const Call call("concat", parts, at);
  call.require(!parts.empty(), "it needs at least one tensor");
  axis = call.axis(axis, parts[0].shape.size());
  if (parts.size() == 1) return parts[0];
  // By halves, so that no element is copied more than log n times.
  const auto middle = parts.begin() + std::ssize(parts) / 2;
  const Tensor front = concat({parts.begin(), middle}, axis);
  return call.insert<F::Concatenate>(front, concat({middle, parts.end()}, axis), axis);
}

Tensor stack(const std::vector<Tensor>& parts, std::int64_t axis, Source at) {
  const Call call("stack", parts, at);
  std::vector<Tensor> raised = parts;
  for (Tensor& part : raised) part = unsqueeze(part, axis);
  return concat(raised, axis);
}

std::vector<Tensor> split(const Tensor& x, std::int64_t count, std::int64_t axis, Source at) {
  const Call call("split", {x}, at);
  const std::int64_t length = x.shape[call.axis(axis, x.shape.size())];
  call.require(count > 0 && length >= count && length % count == 0,
               "axis {} is not static, or has no {} equal parts", axis, count);
  std::vector<Tensor> parts;
  for (std::int64_t start = 0; start < length; start += length / count) {
    parts.push_back(slice(x, axis, start, start + length / count));
  }
  return parts;
}

Tensor pad(const Tensor& x, std::int64_t axis, std::int64_t before, std::int64_t after,
           double value, Source at) {
  const Call call("pad", {x}, at);
  axis = call.axis(axis, x.shape.size());
  const Shape none = for_each_axis(x, 0);
  return call.insert<F::Pad>(x, call.tensor(value, x), with(none, axis, before),
                             with(none, axis, after), none);
}

Tensor slice(const Tensor& x, std::int64_t axis, std::int64_t start,
             std::optional<std::int64_t> stop, std::int64_t step, Source at) {
  const Call call("slice", {x}, at);
  axis = call.axis(axis, x.shape.size());
  call.require(step > 0, "the step must be positive; use flip");
  const std::int64_t length = x.shape[axis];
  std::int64_t limit = stop.value_or(length);
  if (length != Tensor::Dynamic) {
    const auto inside = [&](std::int64_t bound) {
      return std::clamp<std::int64_t>(bound < 0 ? bound + length : bound, 0, length);
    };
    start = inside(start);
    limit = std::max(start, inside(limit));
  } else if (start < 0) {
    call.require(!stop || *stop < 0, "on a dynamic axis, a negative start needs a negative stop");
    return slice(tail(call, x, axis, -start), axis, 0, stop, step);
  } else if (stop && *stop < 0) {
    return slice(pad(x, axis, 0, *stop), axis, start, {}, step);
  } else if (stop) {
    limit = std::max(start, limit);
  }
  return call.insert<F::Slice>(x, with(for_each_axis(x, 0), axis, start),
                               with(x.shape, axis, limit), with(for_each_axis(x, 1), axis, step));
}

Tensor select(const Tensor& x, std::int64_t axis, std::int64_t index, Source at) {
  const Call call("select", {x}, at);
  const std::int64_t length = x.shape[call.axis(axis, x.shape.size())];
  call.require(length == Tensor::Dynamic || (index >= -length && index < length),
               "axis {} has no index {}", axis, index);
  return squeeze(slice(x, axis, index, index == -1 ? std::nullopt : std::optional(index + 1)),
                 axis);
}

Tensor take(const Tensor& table, const Tensor& indices, std::int64_t axis, Source at) {
  const Call call("take", {table, indices}, at);
  return call.insert<F::Gather>(table, indices, call.axis(axis, table.shape.size()));
}

}  // namespace Mln::Sdk
