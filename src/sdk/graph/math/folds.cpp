#include <mln/sdk/math/folds.hpp>

#include <cmath>
#include <limits>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/math/shapes.hpp>

#include "sdk/graph/equation.hpp"
#include "sdk/graph/math/call.hpp"
#include "sdk/graph/shapes.hpp"
#include "sdk/graph/transposed.hpp"

namespace Mln::Sdk {
namespace {

namespace F = Functional;

/// In rising order, counted from the start.
Shape resolve(const Call& call, const Tensor& x, const AxisSet& set) {
  Shape axes = set.listed.value_or(other_axes(x.shape.size(), {}));
  for (std::int64_t& axis : axes) axis = call.axis(axis, x.shape.size());
  call.require(has_distinct_axes(x, axes), "an axis is repeated");
  std::ranges::sort(axes);
  return axes;
}

Tensor kept(Tensor folded, const Shape& axes, bool keep) {
  if (keep) {
    for (const std::int64_t axis : axes) folded = unsqueeze(folded, axis);
  }
  return folded;
}

Tensor fold(const Call& call, const Tensor& x, const AxisSet& axes, bool keep, double initial,
            F::Reduction step) {
  const Shape folded = resolve(call, x, axes);
  const Shape shape = at_axes(x.shape, other_axes(x.shape.size(), folded));
  return kept(call.insert<F::Reduce>(x, call.tensor(initial, x), folded, shape, step), folded,
              keep);
}

/// Runs `steps` in f32 if `x` is a 16-bit float, whose range a sum or a square soon leaves.
template <typename Steps>
Tensor in_f32(const Call& call, const Tensor& x, Steps steps) {
  call.require(is_float(x), "it needs floats; cast the tensor first");
  if (!x.dtype || x.dtype == DType::Float32) return steps(x);
  return cast(steps(cast(x, DType::Float32)), *x.dtype);
}

/// Each element's index on `axis`, shaped to broadcast against `x`.
Tensor indices_along(const Tensor& x, std::int64_t axis) {
  Shape shape(x.shape.size() - axis, 1);
  shape[0] = x.shape[axis];
  return unflatten(positions(x, axis), 0, shape);
}

F::SortDirection direction(bool descending) {
  return descending ? F::SortDirection::Descending : F::SortDirection::Ascending;
}

/// `a @ b` for stacks of matrices whose leading axes broadcast. Nothing is repeated: an operand
/// loses each axis of length 1 that the other walks.
Tensor broadcast_matmul(const Call& call, Tensor a, Tensor b) {
  std::string of_a = "MK";
  std::string of_b = "KN";
  std::string of_result = "MN";
  const auto extent_at = [](const Tensor& x, const std::string& labels) {
    const std::int64_t axis = std::ssize(x.shape) - std::ssize(labels) - 1;
    return axis < 0 ? std::nullopt : std::optional(x.shape[axis]);
  };
  const auto label = [](Tensor& x, std::string& labels, char letter, bool repeats) {
    if (repeats) {
      x = squeeze(x, -std::ssize(labels) - 1);
    } else {
      labels.insert(labels.begin(), letter);
    }
  };
  for (char letter = 'a'; extent_at(a, of_a) || extent_at(b, of_b); ++letter) {
    const auto in_a = extent_at(a, of_a);
    const auto in_b = extent_at(b, of_b);
    call.require(!in_a || !in_b || in_a == 1 || in_b == 1 || extents_agree(*in_a, *in_b),
                 "the leading axes do not broadcast together");
    if (in_a) label(a, of_a, letter, in_a == 1 && in_b.value_or(1) != 1);
    if (in_b) label(b, of_b, letter, in_b == 1 && in_a.value_or(1) != 1);
    of_result.insert(of_result.begin(), letter);
  }
  return einsum(of_a + "," + of_b + "->" + of_result, a, b);
}

}  // namespace

Tensor sum(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  const Call call("sum", {x}, at);
  const Shape folded = resolve(call, x, axes);
  // As in NumPy, the sum of booleans is a count.
  const Tensor terms = x.dtype == DType::Bool ? cast(x, DType::Int32) : x;
  return kept(call.insert<F::ReduceSum>(terms, folded), folded, keep);
}

Tensor prod(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  return fold(Call("prod", {x}, at), x, axes, keep, 1, F::Reduction::Multiply);
}

Tensor max(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  const Call call("max", {x}, at);
  const Shape folded = resolve(call, x, axes);
  return kept(call.insert<F::ReduceMax>(x, folded), folded, keep);
}

Tensor min(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  const Call call("min", {x}, at);
  // The complement reverses the order of every integer dtype.
  if (!is_float(x)) return ~max(~x, axes, keep);
  return fold(call, x, axes, keep, std::numeric_limits<double>::infinity(), F::Reduction::Minimum);
}

Tensor mean(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  const Call call("mean", {x}, at);
  return in_f32(call, x, [&](const Tensor& wide) {
    std::vector terms{sum(wide, axes, keep)};
    for (const std::int64_t axis : resolve(call, x, axes)) {
      const std::int64_t length = x.shape[axis];
      terms.push_back(length == Tensor::Dynamic ? extent(x, axis)
                                                : full({}, static_cast<double>(length)));
    }
    return call.in_one_step(terms, [](std::span<const Tensor> elements) {
      Tensor quotient = elements[0];
      for (const Tensor& length : elements.subspan(1)) quotient /= length;
      return quotient;
    });
  });
}

Tensor variance(const Tensor& x, const AxisSet& axes, bool keep, Source at) {
  const Call call("variance", {x}, at);
  return in_f32(call, x, [&](const Tensor& wide) {
    return mean(square(wide - mean(wide, axes, true)), axes, keep);
  });
}

Tensor argmax(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("argmax", {x}, at);
  axis = call.axis(axis, x.shape.size());
  Tensor is_best = x == max(x, axis, true);
  // NaN, which equals nothing, is the largest.
  if (is_float(x)) is_best = is_best | (x != x);  // NOLINT(misc-redundant-expression)
  return min(where(is_best, indices_along(x, axis), std::numeric_limits<std::int32_t>::max()),
             axis);
}

Tensor sort(const Tensor& x, std::int64_t axis, bool descending, Source at) {
  const Call call("sort", {x}, at);
  return call.insert<F::Sort>(std::vector{x}, call.axis(axis, x.shape.size()), true,
                              direction(descending));
}

Tensor argsort(const Tensor& x, std::int64_t axis, bool descending, Source at) {
  const Call call("argsort", {x}, at);
  axis = call.axis(axis, x.shape.size());
  const std::vector operands{x, call.expanded(indices_along(x, axis), x)};
  return call.operations().insert_many<F::Sort>(operands, axis, true, direction(descending))[1];
}

Tensor softmax(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("softmax", {x}, at);
  axis = call.axis(axis, x.shape.size());
  return in_f32(call, x, [&](const Tensor& wide) {
    const Tensor weights = exp(wide - max(wide, axis, true));
    return weights / sum(weights, axis, true);
  });
}

Tensor log_softmax(const Tensor& x, std::int64_t axis, Source at) {
  const Call call("log_softmax", {x}, at);
  axis = call.axis(axis, x.shape.size());
  return in_f32(call, x, [&](const Tensor& wide) {
    const Tensor shifted = wide - max(wide, axis, true);
    return shifted - log(sum(exp(shifted), axis, true));
  });
}

Tensor normalize(const Tensor& x, std::int64_t axis, double epsilon, Source at) {
  const Call call("normalize", {x}, at);
  axis = call.axis(axis, x.shape.size());
  return in_f32(call, x, [&](const Tensor& wide) {
    return call.in_one_step({wide, sum(square(wide), axis, true)}, [&](std::span<const Tensor> s) {
      return s[0] / maximum(sqrt(s[1]), epsilon);
    });
  });
}

Tensor matmul(const Tensor& a, const Tensor& b, Source at) {
  const Call call("matmul", {a, b}, at);
  call.require(!a.shape.empty() && !b.shape.empty(), "a scalar is no matrix; use `*`");
  const std::int64_t a_inner = std::ssize(a.shape) - 1;
  const std::int64_t b_inner = std::max<std::int64_t>(std::ssize(b.shape) - 2, 0);
  call.require(extents_agree(a.shape[a_inner], b.shape[b_inner]), "the inner extents differ");
  if (a.shape.size() > 1 && b.shape.size() > 2) return broadcast_matmul(call, a, b);

  const Shape shape = joined(Shape(a.shape.begin(), a.shape.end() - 1),
                             at_axes(b.shape, other_axes(b.shape.size(), {b_inner})));
  const Tensor* turned = before_transposing(b);
  return call.insert<F::DotGeneral>(a, turned != nullptr ? *turned : b, Shape{}, Shape{},
                                    Shape{a_inner}, Shape{turned != nullptr ? 1 : b_inner}, shape);
}

Tensor einsum(std::string_view equation, const Tensor& a, const Tensor& b, Source at) {
  const Call call("einsum", {a, b}, at);
  const Equation read(std::string(equation), std::array{a, b});
  call.require(read.fault().empty(), "{}", read.fault());
  return call.insert<F::Einsum>(a, b, std::string(equation), read.shape());
}

}  // namespace Mln::Sdk
