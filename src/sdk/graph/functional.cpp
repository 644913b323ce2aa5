// The checks and result types of the sources, the generators and the elementwise operations.

#include <mln/sdk/functional/elementwise.hpp>
#include <mln/sdk/functional/generators.hpp>
#include <mln/sdk/functional/source.hpp>

#include "base/checked.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Sdk::Functional {
namespace {

/// The shape that all of `tensors` broadcast to, if they do.
Shape widest_shape(const std::vector<Tensor>& tensors) {
  Shape widest;
  for (const Tensor& x : tensors) {
    if (x.shape.size() > widest.size()) {
      widest.insert(widest.begin(), x.shape.size() - widest.size(), 1);
    }
    auto extent = widest.end() - std::ssize(x.shape);
    for (const std::int64_t own : x.shape) {
      if (*extent == 1 || (*extent == Tensor::Dynamic && own != 1)) *extent = own;
      ++extent;
    }
  }
  return widest;
}

}  // namespace

std::vector<Tensor> Input::infer() const {
  return {tensor_type(type.shape, type.dtype)};
}

std::vector<Tensor> Const::infer() const {
  require(is_static(weight.shape), "a weight cannot have the dynamic shape {}", weight.shape);
  return {tensor_type(weight.shape, dtype)};
}

std::vector<Tensor> Literal::infer() const {
  require(element_count(shape) == values.size(), "{} values do not fill {}", values.size(), shape);
  return {tensor_type(shape, dtype)};
}

void Generator::require_extents_operand() const {
  require(are_index_vectors(std::span(operands()).last(1), shape.size()),
          "the extents of {} must be {} integers", shape, shape.size());
}

std::vector<Tensor> Counting::infer() const {
  const Tensor result(shape, dtype);
  if (operands().empty()) {
    require(is_static(shape), "{} is dynamic; use DynamicIota", shape);
  } else {
    require_extents_operand();
  }
  require(has_axis(result, axis), "{} has no axis {}", shape, axis);
  require(dtype != DType::Bool, "it cannot count in bools");
  return {result};
}

std::vector<Tensor> Rng::infer() const {
  const Tensor& a = operands()[0];
  const Tensor& b = operands()[1];
  require(a.shape.empty() && b.shape.empty(), "the first two operands must be scalars");
  require(dtypes_agree(a, b), "the dtypes differ; insert a Convert");
  require_extents_operand();
  const Tensor result = tensor_type(shape, common_dtype(a, b));
  require(result.dtype != DType::Bool, "it needs numbers; insert a Convert");
  require(distribution == Distribution::Uniform || is_float(result),
          "a normal distribution needs floats");
  return {result};
}

std::vector<Tensor> RngBitGenerator::infer() const {
  const Tensor& state = operands()[0];
  const bool is_philox = algorithm != RngAlgorithm::ThreeFry;
  require(state.dtype == DType::UInt64 &&
              (state.shape == Shape{2} || (is_philox && state.shape == Shape{3})),
          "the state must be u64[2]{}", is_philox ? " or u64[3]" : "");
  require(is_static(shape), "{} is dynamic", shape);
  require(dtype != DType::Bool, "it cannot fill bools with bits");
  return {Tensor(state.shape, DType::UInt64), Tensor(shape, dtype)};
}

std::optional<DType> Elementwise::shared_dtype(Domain domain, std::size_t first) const {
  Tensor shared;
  for (const Tensor& x : std::span(operands()).subspan(first)) {
    require(dtypes_agree(shared, x), "the dtypes differ; insert a Convert");
    shared.dtype = common_dtype(shared, x);
  }
  const auto needs = [&](Domain asking, bool holds, std::string_view what) {
    require(domain != asking || holds, "it needs {}; insert a Convert", what);
  };
  const bool is_bool = shared.dtype == DType::Bool;
  needs(Domain::Numbers, !is_bool, "numbers");
  needs(Domain::Floats, is_float(shared), "floats");
  needs(Domain::Integers, !is_float(shared) && !is_bool, "integers");
  needs(Domain::Bits, !is_float(shared), "integers or bools");
  return shared.dtype;
}

Unary::Unary(std::string_view name, Domain domain, Role role, const Tensor& x)
    : Elementwise(name, {x}), domain_(domain), role_(role) {}

std::vector<Tensor> Unary::infer() const {
  const std::optional<DType> dtype = shared_dtype(domain_);
  return {tensor_type(operands()[0].shape, role_ == Role::Predicate ? DType::Bool : dtype)};
}

Binary::Binary(std::string_view name, Domain domain, Role role, const Tensor& a, const Tensor& b)
    : Elementwise(name, {a, b}), domain_(domain), role_(role) {}

std::vector<Tensor> Binary::infer() const {
  const std::optional<DType> dtype = shared_dtype(domain_);
  const Shape& shape = operands()[0].shape;
  require(broadcasts(operands()[1].shape, shape),
          "the second operand does not broadcast to the first");
  return {tensor_type(shape, role_ == Role::Predicate ? DType::Bool : dtype)};
}

std::vector<Tensor> Select::infer() const {
  require(operands()[0].dtype == DType::Bool, "the condition must be bools; insert a comparison");
  const Shape shape = widest_shape(operands());
  for (const Tensor& x : operands()) {
    require(broadcasts(x.shape, shape), "the operands do not broadcast to each other");
  }
  return {tensor_type(shape, shared_dtype(Domain::Any, 1))};
}

std::vector<Tensor> Clamp::infer() const {
  const Shape& shape = operands()[1].shape;
  require(broadcasts(operands()[0].shape, shape) && broadcasts(operands()[2].shape, shape),
          "a bound does not broadcast to the second operand");
  return {tensor_type(shape, shared_dtype(Domain::Any))};
}

std::vector<Tensor> Convert::infer() const {
  return {Tensor(operands()[0].shape, dtype)};
}

std::vector<Tensor> ReducePrecision::infer() const {
  require(exponent_bits >= 1 && mantissa_bits >= 0,
          "no format has {} bits of exponent and {} of mantissa", exponent_bits, mantissa_bits);
  return {tensor_type(operands()[0].shape, shared_dtype(Domain::Floats))};
}

std::vector<Tensor> BitcastConvert::infer() const {
  const Tensor& x = operands()[0];
  require(x.dtype != DType::Bool && dtype != DType::Bool, "a bool has no bits; insert a Convert");
  const auto from = static_cast<std::int64_t>(bit_width(x.dtype.value_or(DType::Float32)));
  const auto to = static_cast<std::int64_t>(bit_width(dtype));
  Shape result = x.shape;
  if (from > to) result.push_back(from / to);
  if (from < to) {
    require(!result.empty() && result.back() == to / from, "for {}, the last extent must be {}",
            dtype, to / from);
    result.pop_back();
  }
  require(result == shape, "the result is {}, not {}", result, shape);
  return {Tensor(shape, dtype)};
}

std::vector<Tensor> OptimizationBarrier::infer() const {
  return {tensor_type(operands()[0].shape, operands()[0].dtype)};
}

}  // namespace Mln::Sdk::Functional
