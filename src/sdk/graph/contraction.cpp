#include <mln/sdk/functional/contraction.hpp>

#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {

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
