#pragma once

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

enum class Reduction { Add, Multiply, Maximum, Minimum, And, Or, Xor };

/// Folds `axes` of the first operand, and drops them. Floats are folded in f32, in any order.
class AxisReduction : public Operation {
 public:
  std::vector<std::int64_t> axes;
  Reduction reduction;

 protected:
  AxisReduction(std::string_view name, std::vector<Tensor> inputs, std::vector<std::int64_t> folded,
                Reduction step)
      : Operation(name, std::move(inputs)), axes(std::move(folded)), reduction(step) {}

  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct ReduceSum final : AxisReduction {
  ReduceSum(const Tensor& x, std::vector<std::int64_t> folded)
      : AxisReduction("ReduceSum", {x}, std::move(folded), Reduction::Add) {}
};

struct ReduceMax final : AxisReduction {
  ReduceMax(const Tensor& x, std::vector<std::int64_t> folded)
      : AxisReduction("ReduceMax", {x}, std::move(folded), Reduction::Maximum) {}
};

/// The scalar `initial` takes part in each element of the result once.
struct Reduce final : AxisReduction {
  Reduce(const Tensor& x, const Tensor& initial, std::vector<std::int64_t> folded, Shape out,
         Reduction step)
      : AxisReduction("Reduce", {x, initial}, std::move(folded), step), shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
