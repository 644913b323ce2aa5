#pragma once

// Functions that make tensors, or rearrange and pick their elements.

#include <cstdint>
#include <optional>
#include <vector>

#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

Tensor full(Shape shape, double value, std::optional<DType> dtype = {}, Source at = {});
/// A table that the graph's own code computed, in row-major order.
Tensor constant(std::vector<double> values, Shape shape, std::optional<DType> dtype = {},
                Source at = {});
/// 0 to `count - 1`.
Tensor arange(std::int64_t count, DType dtype = DType::Int32, Source at = {});
/// The length of an axis, dynamic or not, as an `Int32` scalar.
Tensor extent(const Tensor& x, std::int64_t axis, Source at = {});
/// 0 to that length less one, as `Int32`.
Tensor positions(const Tensor& x, std::int64_t axis, Source at = {});

/// One extent may be -1, and takes what is left over.
Tensor reshape(const Tensor& x, Shape shape, Source at = {});
/// Merges the axes from `first` to `last`, both included.
Tensor flatten(const Tensor& x, std::int64_t first = 0, std::int64_t last = -1, Source at = {});
/// Splits one axis into `extents`, of which one may be -1.
Tensor unflatten(const Tensor& x, std::int64_t axis, Shape extents, Source at = {});
/// Removes an axis of length 1.
Tensor squeeze(const Tensor& x, std::int64_t axis, Source at = {});
/// Adds one, which is `axis` of the result.
Tensor unsqueeze(const Tensor& x, std::int64_t axis, Source at = {});
/// Swaps two axes.
Tensor transpose(const Tensor& x, std::int64_t a = -2, std::int64_t b = -1, Source at = {});
Tensor permute(const Tensor& x, const std::vector<std::int64_t>& order, Source at = {});
Tensor flip(const Tensor& x, std::int64_t axis, Source at = {});

Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis = 0, Source at = {});
/// Joins along a new axis.
Tensor stack(const std::vector<Tensor>& parts, std::int64_t axis = 0, Source at = {});
/// `count` equal parts of a static axis.
std::vector<Tensor> split(const Tensor& x, std::int64_t count, std::int64_t axis = 0,
                          Source at = {});
Tensor pad(const Tensor& x, std::int64_t axis, std::int64_t before, std::int64_t after,
           double value = 0, Source at = {});

/// Python's `start:stop:step` on one axis, with a positive step. Where the axis is dynamic, a call
/// in which it does not reach a bound fails.
Tensor slice(const Tensor& x, std::int64_t axis, std::int64_t start,
             std::optional<std::int64_t> stop = {}, std::int64_t step = 1, Source at = {});
/// Python's `[index]` on one axis, which goes.
Tensor select(const Tensor& x, std::int64_t axis, std::int64_t index, Source at = {});
/// NumPy's `take` with `mode="clip"`.
Tensor take(const Tensor& table, const Tensor& indices, std::int64_t axis = 0, Source at = {});

}  // namespace Mln::Sdk
