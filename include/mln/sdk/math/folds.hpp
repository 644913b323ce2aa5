#pragma once

// Functions that combine the elements along axes.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

/// One axis, a list of them, or by default all.
struct AxisSet {
  AxisSet() = default;
  AxisSet(std::int64_t axis) : listed(std::vector{axis}) {}
  AxisSet(std::initializer_list<std::int64_t> axes) : listed(axes) {}
  AxisSet(std::vector<std::int64_t> axes) : listed(std::move(axes)) {}

  std::optional<std::vector<std::int64_t>> listed;
};

/// With `keep`, the folded axes stay, with length 1.
Tensor sum(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});
Tensor prod(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});
Tensor max(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});
Tensor min(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});
Tensor mean(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});
/// Divides by the count, as NumPy does, and not by one less.
Tensor variance(const Tensor& x, const AxisSet& axes = {}, bool keep = false, Source at = {});

/// The first place of the largest element, as `Int32`.
Tensor argmax(const Tensor& x, std::int64_t axis = -1, Source at = {});
/// Both are stable.
Tensor sort(const Tensor& x, std::int64_t axis = -1, bool descending = false, Source at = {});
Tensor argsort(const Tensor& x, std::int64_t axis = -1, bool descending = false, Source at = {});

Tensor softmax(const Tensor& x, std::int64_t axis = -1, Source at = {});
Tensor log_softmax(const Tensor& x, std::int64_t axis = -1, Source at = {});
/// Scales to unit length, as PyTorch's `normalize`.
Tensor normalize(const Tensor& x, std::int64_t axis = -1, double epsilon = 1e-12, Source at = {});

/// NumPy's `a @ b`.
Tensor matmul(const Tensor& a, const Tensor& b, Source at = {});
/// NumPy's `einsum` of two operands, such as `bij,bjk->bik`.
Tensor einsum(std::string_view equation, const Tensor& a, const Tensor& b, Source at = {});

}  // namespace Mln::Sdk
