#include <mln/sdk/functional/contraction.hpp>

#include "sdk/graph/equation.hpp"
#include "sdk/graph/extents.hpp"
#include "sdk/graph/transposed.hpp"

namespace Mln::Sdk::Functional {
namespace {

constexpr std::string_view kOtherResult = "the result is {}, not {}";

/// The axes of a stack of matrices that come before the last two.
std::vector<std::int64_t> stack_axes(const Tensor& x) {
  return other_axes(std::max<std::size_t>(x.shape.size(), 2) - 2, {});
}

/// Whether `a b` is PyTorch's `a @ weight.T`.
bool is_by_transposed_weight(const Tensor& a, const Tensor& b) {
  const Tensor* matrix = before_transposing(b);
  return matrix != nullptr && matrix->def->kind() == "Const" && !a.shape.empty() &&
         extents_agree(a.shape.back(), b.shape[0]);
}

const Tensor& right_factor(const Tensor& a, const Tensor& b) {
  return is_by_transposed_weight(a, b) ? *before_transposing(b) : b;
}

}  // namespace

std::vector<std::int64_t> Contraction::Axes::free(std::size_t rank) const {
  return other_axes(rank, joined(batch, contract));
}

Loops Contraction::paired_loops() const {
  const std::size_t a_rank = operands()[0].shape.size();
  const std::size_t b_rank = operands()[1].shape.size();
  Loops nest{{Shape(a_rank), Shape(b_rank)}};
  Shape& of_a = nest.of_operands[0];
  Shape& of_b = nest.of_operands[1];
  std::int64_t next = 0;
  const auto pair_up = [&](const Shape& in_a, const Shape& in_b) {
    for (std::size_t i = 0; i < in_a.size(); ++i) of_a[in_a[i]] = of_b[in_b[i]] = next++;
  };
  pair_up(a_axes.batch, b_axes.batch);
  for (const std::int64_t axis : a_axes.free(a_rank)) of_a[axis] = next++;
  for (const std::int64_t axis : b_axes.free(b_rank)) of_b[axis] = next++;
  nest.result_rank = next;
  pair_up(a_axes.contract, b_axes.contract);
  return nest;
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

std::vector<Tensor> Contraction::infer_as(const Shape& stated) const {
  std::vector<Tensor> types = Contraction::infer();
  require(types[0].shape == stated, kOtherResult, types[0].shape, stated);
  return types;
}

std::vector<Tensor> DotGeneral::infer() const {
  return infer_as(shape);
}

MatMul::MatMul(const Tensor& a, const Tensor& b)
    : Contraction("MatMul", a, right_factor(a, b), {stack_axes(b), {std::ssize(a.shape) - 1}},
                  {stack_axes(b), {is_by_transposed_weight(a, b) ? 1 : std::ssize(b.shape) - 2}}) {}

std::vector<Tensor> MatMul::infer() const {
  const std::size_t a_rank = operands()[0].shape.size();
  const std::size_t b_rank = operands()[1].shape.size();
  require(a_rank >= 2 && (b_rank == 2 || b_rank == a_rank),
          "it needs [.., M, K], and [K, N] or [.., K, N] of the same rank");
  return Contraction::infer();
}

Dot::Dot(const Tensor& a, const Tensor& b, Shape out)
    : Contraction("Dot", a, right_factor(a, b), {{}, {std::ssize(a.shape) - 1}},
                  {{}, {is_by_transposed_weight(a, b) ? 1 : 0}}),
      shape(std::move(out)) {}

std::vector<Tensor> Dot::infer() const {
  for (const Tensor& x : operands()) {
    require(x.shape.size() == 1 || x.shape.size() == 2, "it needs vectors or matrices");
  }
  return infer_as(shape);
}

Einsum::Einsum(const Tensor& a, const Tensor& b, std::string subscripts, Shape out)
    : Contraction("Einsum", a, b, {}, {}), equation(std::move(subscripts)), shape(std::move(out)) {
  // `define` has not yet refused a rank that is too high for the labels.
  if (a.def == nullptr || b.def == nullptr) return;
  const Equation read(equation, operands());
  if (!read.fault().empty()) return;
  const Shape& of_a = read.loops().of_operands[0];
  const Shape& of_b = read.loops().of_operands[1];
  for (std::int64_t axis = 0; axis < std::ssize(of_a); ++axis) {
    const std::int64_t partner = std::ranges::find(of_b, of_a[axis]) - of_b.begin();
    if (partner == std::ssize(of_b) || !extents_agree(a.shape[axis], b.shape[partner])) continue;
    const bool is_kept = std::cmp_less(of_a[axis], read.loops().result_rank);
    (is_kept ? a_axes.batch : a_axes.contract).push_back(axis);
    (is_kept ? b_axes.batch : b_axes.contract).push_back(partner);
  }
}

Loops Einsum::loops() const {
  return Equation(equation, operands()).loops();
}

std::vector<Tensor> Einsum::infer() const {
  require(dtypes_agree(operands()[0], operands()[1]), "the dtypes differ; insert a Convert");
  const Equation read(equation, operands());
  require(read.fault().empty(), "{}", read.fault());
  require(read.shape() == shape, kOtherResult, read.shape(), shape);
  return {tensor_type(shape, common_dtype(operands()[0], operands()[1]))};
}

Loops UnaryEinsum::loops() const {
  return Equation(equation, operands()).loops();
}

std::vector<Tensor> UnaryEinsum::infer() const {
  const Equation read(equation, operands());
  require(read.fault().empty(), "{}", read.fault());
  require(read.shape() == shape, kOtherResult, read.shape(), shape);
  return {tensor_type(shape, operands()[0].dtype)};
}

}  // namespace Mln::Sdk::Functional
