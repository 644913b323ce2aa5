#include <mln/sdk/functional/causal_conv1d.hpp>
#include <mln/sdk/functional/gated_delta_rule.hpp>
#include <mln/sdk/functional/indexing.hpp>
#include <mln/sdk/functional/layout.hpp>
#include <mln/sdk/scope.hpp>

#include "sdk/graph/extents.hpp"
#include "sdk/graph/refusal.hpp"

namespace Mln::Sdk::Functional {
namespace {

constexpr Error kNotARecurrence{1001, "`split` needs the result of CausalConv1D or GatedDeltaRule"};

}  // namespace

std::pair<Tensor, Tensor> Recurrence::split(Operations& operations, const Tensor& flat,
                                            Source where) {
  const auto* recurrence = dynamic_cast<const Recurrence*>(flat.def.get());
  if (recurrence == nullptr) {
    raise(diagnostic(kNotARecurrence).with_location(place_of(operations.path(), where)));
  }
  const Scope scope(operations, where);
  const Tensor& like = recurrence->like_output();
  const Shape& state = recurrence->operands().back().shape;
  // A state has the size of a whole number of the output's rows.
  const Shape row(like.shape.begin() + 1, like.shape.end());
  const std::int64_t width = extent_product(row);
  const Tensor rows = operations.insert<Unflatten>(flat, 0, Shape{Tensor::Dynamic, width});
  const Tensor count = operations.insert<GetDimensionSize>(like, 0);
  const Tensor output = operations.insert<Slice>(rows, Shape{0, 0}, Shape{Tensor::Dynamic, width},
                                                 Shape{1, 1}, like, Shape{0});
  const Tensor rest = operations.insert<DynamicSlice>(rows, std::vector{count, count},
                                                      Shape{extent_product(state) / width, width});
  return {operations.insert<Unflatten>(output, 1, row), operations.insert<Reshape>(rest, state)};
}

std::vector<Tensor> Recurrence::infer() const {
  Tensor result;
  for (const Tensor& operand : operands()) {
    require(is_float(operand) && dtypes_agree(result, operand),
            "it needs floats of one dtype; insert a Convert");
    result.dtype = common_dtype(result, operand);
  }
  result.shape = {
      extent_sum(extent_product(like_output().shape), extent_product(operands().back().shape))};
  return {result};
}

std::vector<Tensor> CausalConv1D::infer() const {
  const Shape& x = operands()[0].shape;
  const Shape& kernel = operands()[1].shape;
  require(x.size() == 2 && x[1] > 0, "it needs [rows, channels], with static channels");
  require(kernel.size() == 2 && kernel[0] == x[1] && kernel[1] > 0,
          "the kernel must be [{}, taps], with static taps", x[1]);
  const Shape state{kernel[1] - 1, x[1]};
  require(operands()[2].shape == state, "the state must be {}", state);
  return Recurrence::infer();
}

std::vector<Tensor> GatedDeltaRule::infer() const {
  const Shape& q = operands()[0].shape;
  const Shape& k = operands()[1].shape;
  const Shape& v = operands()[2].shape;
  for (const Shape& heads : {q, k, v}) {
    require(heads.size() == 3 && heads[1] > 0 && heads[2] > 0,
            "it needs [rows, heads, size], with static heads and size");
  }
  require(shapes_agree(q, k), "the queries and the keys differ in shape");
  require(extents_agree(q[0], v[0]), "the values have other rows");
  require(v[1] % k[1] == 0, "{} heads cannot share {} key heads evenly", v[1], k[1]);
  const Shape gate{v[0], v[1]};
  require(shapes_agree(operands()[3].shape, gate) && shapes_agree(operands()[4].shape, gate),
          "the decay and beta must be {}", gate);
  const Shape state{v[1], k[2], v[2]};
  require(operands()[5].shape == state, "the state must be {}", state);
  return Recurrence::infer();
}

}  // namespace Mln::Sdk::Functional
