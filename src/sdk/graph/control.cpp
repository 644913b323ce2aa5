// Builds and checks the bodies of Loop and Map.

#include <mln/sdk/functional/control.hpp>

#include <set>

#include <mln/sdk/functional/elementwise.hpp>
#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/scope.hpp>

#include "sdk/graph/dependencies.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk::Functional {
namespace {

/// Lists the operations of `body`, and returns the tensors from outside that it uses. Whatever
/// depends on no parameter is outside, wherever it is written, and so is computed once.
std::vector<Tensor> separate(Body& body) {
  if (body.result.def == nullptr) return {};
  std::set<const Operation*> dependent;
  for (const Tensor& parameter : body.parameters) dependent.insert(parameter.def.get());
  const auto inside = [&](const Tensor& x) { return dependent.contains(x.def.get()); };
  for (const Operation* operation : operations_between(body.parameters, {&body.result, 1})) {
    if (std::ranges::none_of(operation->operands(), inside)) continue;
    dependent.insert(operation);
    body.operations.push_back(operation);
  }

  std::vector<Tensor> used;
  for (const Operation* operation : body.operations) {
    for (const Tensor& x : operation->operands()) {
      if (!inside(x)) used.push_back(x);
    }
  }
  if (!inside(body.result)) used.push_back(body.result);
  return used;
}

template <typename Call>
std::vector<Tensor> build(Body& body, const std::string& path, const std::vector<Tensor>& types,
                          const Call& call) {
  Operations operations(path);
  const Scope scope(operations);
  for (const Tensor& type : types) body.parameters.push_back(operations.insert<Input>(type));
  body.result = call(operations);
  return separate(body);
}

std::vector<Tensor> values_of(const std::vector<Map::Operand>& operands) {
  std::vector<Tensor> values;
  values.reserve(operands.size());
  for (const Map::Operand& operand : operands) values.push_back(operand.value);
  return values;
}

bool works_on_scalars(const Operation& operation) {
  const bool takes_scalars = (dynamic_cast<const Elementwise*>(&operation) != nullptr ||
                              operation.kind() == "BitcastConvert" || operation.kind() == "Gather");
  return takes_scalars && operation.results()[0].shape.empty();
}

}  // namespace

std::vector<Tensor> Loop::build_body() {
  return build(body, path(), {Tensor({}, DType::Int32), operands()[0]}, [&](Operations& inner) {
    return std::exchange(function_, {})(inner, body.parameters[0], body.parameters[1]);
  });
}

std::vector<Tensor> Loop::infer() const {
  const Tensor& initial = operands()[0];
  const Tensor& next = body.result;
  require(count >= 0 && count <= INT32_MAX, "the count {} is negative or above i32", count);
  require(next.def != nullptr, "the body returned a tensor that nothing computes");
  const DType dtype = initial.dtype.value_or(DType::Float32);
  require(shapes_agree(next.shape, initial.shape) && next.dtype.value_or(dtype) == dtype,
          "the body turns {}{} into {}{}", dtype, initial.shape, next.dtype.value_or(dtype),
          next.shape);
  return {tensor_type(initial.shape, common_dtype(initial, next))};
}

Map::Map(std::vector<Operand> inputs, Shape out, DType element, Function f)
    : Operation("Map", values_of(inputs)),
      mapped(std::move(inputs)),
      shape(std::move(out)),
      dtype(element),
      function_(std::move(f)) {}

std::vector<Tensor> Map::build_body() {
  std::vector<Tensor> types;
  types.reserve(mapped.size());
  for (const Operand& operand : mapped) types.emplace_back(Shape{}, operand.dtype);
  return build(body, path(), types, [&](Operations& inner) {
    return std::exchange(function_, {})(inner, body.parameters);
  });
}

std::vector<Tensor> Map::infer() const {
  const Tensor result(shape, dtype);
  Shape unknown = shape;
  for (std::size_t i = 0; i < mapped.size(); ++i) {
    const Shape& extents = mapped[i].value.shape;
    const std::vector<std::int64_t>& axes = mapped[i].dimensions;
    require(axes.size() == extents.size() && has_distinct_axes(result, axes),
            "operand {} needs another axis of {} for each of its own", i, shape);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (extents[axis] == 1) continue;
      require(extents_agree(extents[axis], shape[axes[axis]]), "operand {} does not fit {}", i,
              shape);
      unknown[axes[axis]] = 0;
    }
  }
  require(is_static(unknown), "no operand gives a dynamic extent of {}", shape);
  require(body.result.def != nullptr && body.result.shape.empty(), "the body must return a scalar");
  for (const Operation* operation : body.operations) {
    require(works_on_scalars(*operation),
            "the body's {} is neither elementwise on scalars nor a Gather of one element",
            operation->kind());
  }
  return {result};
}

}  // namespace Mln::Sdk::Functional
