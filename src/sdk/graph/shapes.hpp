#pragma once

// What the operations' checks have in common.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

inline Tensor tensor_type(Shape shape, std::optional<DType> dtype) {
  Tensor type(std::move(shape));
  type.dtype = dtype;
  return type;
}

/// Whether the extents can be equal. The compiled graph checks the dynamic ones on each call.
inline bool extents_agree(std::int64_t a, std::int64_t b) {
  return a == b || a == Tensor::Dynamic || b == Tensor::Dynamic;
}

inline bool shapes_agree(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, extents_agree);
}

inline bool dtypes_agree(const Tensor& a, const Tensor& b) {
  return !a.dtype || !b.dtype || a.dtype == b.dtype;
}

inline std::optional<DType> common_dtype(const Tensor& a, const Tensor& b) {
  return a.dtype ? a.dtype : b.dtype;
}

inline bool is_static(const Shape& shape) {
  return std::ranges::find(shape, Tensor::Dynamic) == shape.end();
}

/// An open dtype counts: the policy's compute type is a float.
inline bool is_float(const Tensor& x) {
  return !x.dtype || is_floating_point(*x.dtype);
}

inline bool is_int32_scalar(const Tensor& x) {
  return x.shape.empty() && x.dtype == DType::Int32;
}

inline bool has_axis(const Tensor& x, std::int64_t axis) {
  return axis >= 0 && axis < std::ssize(x.shape);
}

inline bool has_distinct_axes(const Tensor& x, std::vector<std::int64_t> axes) {
  std::ranges::sort(axes);
  return std::ranges::adjacent_find(axes) == axes.end() &&
         std::ranges::all_of(axes, [&](std::int64_t axis) { return has_axis(x, axis); });
}

/// The axes below `rank` that are not in `taken`.
inline std::vector<std::int64_t> other_axes(std::size_t rank,
                                            const std::vector<std::int64_t>& taken) {
  std::vector<std::int64_t> axes;
  for (std::int64_t axis = 0; std::cmp_less(axis, rank); ++axis) {
    if (std::ranges::find(taken, axis) == taken.end()) axes.push_back(axis);
  }
  return axes;
}

/// The elements of `values` at `axes`.
template <typename T>
std::vector<T> at_axes(const std::vector<T>& values, const std::vector<std::int64_t>& axes) {
  std::vector<T> picked;
  picked.reserve(axes.size());
  for (const std::int64_t axis : axes) picked.push_back(values[axis]);
  return picked;
}

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace Mln::Sdk
