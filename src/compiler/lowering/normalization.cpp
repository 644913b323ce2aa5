// The batch normalizations.

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/expression.hpp"
#include "compiler/mlir/sums.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::at_axes;

/// Formulas in f32 over the elements of a batch, and over vectors with one for each feature.
class Batch {
 public:
  using Formula = std::function<Expr(const std::vector<Expr>&)>;

  Batch(FunctionState& function, const BatchNorm& operation)
      : function_(&function),
        operation_(&operation),
        x_(function.tensor(operation.operands()[0], DType::Float32)),
        pooled_(Sdk::other_axes(x_.type.extents.size(), {operation.axis})) {}

  [[nodiscard]] const TensorValue& x() const { return x_; }

  [[nodiscard]] TensorValue vector(std::size_t index) const {
    return operand(index, {x_.type.extents[operation_->axis]});
  }

  /// The operand `index`, which must have these extents.
  [[nodiscard]] TensorValue operand(std::size_t index, const Extents& extents) const {
    const TensorValue given = function_->tensor(operation_->operands()[index], DType::Float32);
    return OperationState(*function_, *operation_).require_extents(given, extents, kExtentsDiffer);
  }

  /// The result is shaped as the first of `operands`.
  [[nodiscard]] TensorValue compute(const std::vector<TensorValue>& operands,
                                    const Formula& formula) const {
    const std::size_t rank = operands[0].type.extents.size();
    std::vector<LoopOperand> walked;
    walked.reserve(operands.size());
    for (const TensorValue& value : operands) {
      const bool is_whole = value.type.extents.size() == rank;
      walked.push_back({value, is_whole ? loop_range(rank) : loop_range(1, operation_->axis)});
    }
    return loop_nest(function_->block(), walked, operands[0].type,
                     [&](Block& body, const std::vector<Ssa>& elements) {
                       std::vector<Expr> values;
                       values.reserve(elements.size());
                       for (const Ssa& element : elements) values.emplace_back(body, element);
                       return formula(values).ssa();
                     });
  }

  /// For each feature.
  [[nodiscard]] TensorValue sum(const TensorValue& terms) const {
    return sum_along(function_->block(), terms, pooled_);
  }

  [[nodiscard]] TensorValue mean_from(const TensorValue& sums) const {
    const Extent count = product(function_->block(), at_axes(x_.type.extents, pooled_));
    return compute({sums}, [&](const std::vector<Expr>& v) {
      Block& body = v[0].block();
      return v[0] / Expr(body, count.index(body)).resized(64).cast("arith.sitofp", "f32");
    });
  }

  /// `(x - mean) / sqrt(variance + epsilon)`.
  [[nodiscard]] TensorValue normalized(const TensorValue& mean, const TensorValue& variance) const {
    return compute({x_, mean, variance},
                   [&](const std::vector<Expr>& v) { return (v[0] - v[1]) / deviation(v[2]); });
  }

  [[nodiscard]] Expr deviation(const Expr& variance) const {
    return (variance + static_cast<double>(operation_->epsilon)).apply("math.sqrt");
  }

 private:
  FunctionState* function_;
  const BatchNorm* operation_;
  TensorValue x_;
  std::vector<std::int64_t> pooled_;
};

TensorValue normalize(const Batch& batch, const TensorValue& mean, const TensorValue& variance) {
  return batch.compute({batch.normalized(mean, variance), batch.vector(1), batch.vector(2)},
                       [](const std::vector<Expr>& v) { return v[0] * v[1] + v[2]; });
}

std::vector<TensorValue> train(const Batch& batch) {
  const TensorValue mean = batch.mean_from(batch.sum(batch.x()));
  // About the mean: the difference of two moments would cancel.
  const TensorValue squares = batch.compute(
      {batch.x(), mean}, [](const std::vector<Expr>& v) { return (v[0] - v[1]) * (v[0] - v[1]); });
  const TensorValue variance = batch.mean_from(batch.sum(squares));
  return {normalize(batch, mean, variance), mean, variance};
}

std::vector<TensorValue> differentiate(const Batch& batch) {
  const TensorValue variance = batch.vector(3);
  const TensorValue normalized = batch.normalized(batch.vector(2), variance);
  const TensorValue gradient = batch.operand(4, batch.x().type.extents);
  const TensorValue of_offset = batch.sum(gradient);
  const TensorValue of_scale = batch.sum(batch.compute(
      {gradient, normalized}, [](const std::vector<Expr>& v) { return v[0] * v[1]; }));
  const TensorValue of_x =
      batch.compute({gradient, batch.mean_from(of_offset), normalized, batch.mean_from(of_scale),
                     batch.vector(1), variance},
                    [&](const std::vector<Expr>& v) {
                      return (v[0] - v[1] - v[2] * v[3]) * v[4] / batch.deviation(v[5]);
                    });
  return {of_x, of_scale, of_offset};
}

}  // namespace

void lower(OperationState& state, const BatchNorm& operation) {
  FunctionState& function = state.function();
  const Batch batch(function, operation);
  std::vector<TensorValue> results;
  if (operation.kind() == "BatchNormInference") {
    const TensorValue mean = batch.vector(3);
    results = {normalize(batch, mean, batch.vector(4))};
  } else {
    results = operation.kind() == "BatchNormTraining" ? train(batch) : differentiate(batch);
  }
  for (std::size_t i = 0; i < results.size(); ++i) function.define(operation, results[i], i);
}

}  // namespace Mln::Compiler
