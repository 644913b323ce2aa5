#include <mln/sdk/functional/linear_algebra.hpp>

#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {
namespace {

constexpr std::string_view kNotSquare = "it needs square matrices of floats, [.., N, N]";

bool is_square(const Tensor& x) {
  return is_float(x) && x.shape.size() >= 2 && extents_agree(x.shape.back(), x.shape.end()[-2]);
}

}  // namespace

std::vector<Tensor> Cholesky::infer() const {
  const Tensor& x = operands()[0];
  require(is_square(x), kNotSquare);
  return {tensor_type(x.shape, x.dtype)};
}

std::vector<Tensor> TriangularSolve::infer() const {
  const Tensor& a = operands()[0];
  const Tensor& b = operands()[1];
  require(is_square(a), kNotSquare);
  require(is_float(b) && dtypes_agree(a, b), "the dtypes differ; insert a Convert");
  const auto stack = other_axes(a.shape.size() - 2, {});
  require(a.shape.size() == b.shape.size() &&
              shapes_agree(at_axes(a.shape, stack), at_axes(b.shape, stack)),
          "the batch extents differ");
  const std::int64_t order = b.shape.end()[left ? -2 : -1];
  require(extents_agree(order, a.shape.back()) && extents_agree(order, a.shape.end()[-2]),
          "the second operand must have N {}", left ? "rows" : "columns");
  return {tensor_type(b.shape, common_dtype(a, b))};
}

}  // namespace Mln::Sdk::Functional
