#pragma once

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// Folds `axes` of `x`, and drops them.
class AxisReduction : public Operation {
 public:
  std::vector<std::int64_t> axes;

 protected:
  AxisReduction(std::string_view name, const Tensor& x, std::vector<std::int64_t> folded)
      : Operation(name, {x}), axes(std::move(folded)) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct ReduceSum final : AxisReduction {
  ReduceSum(const Tensor& x, std::vector<std::int64_t> folded)
      : AxisReduction("ReduceSum", x, std::move(folded)) {}
};

struct ReduceMax final : AxisReduction {
  ReduceMax(const Tensor& x, std::vector<std::int64_t> folded)
      : AxisReduction("ReduceMax", x, std::move(folded)) {}
};

}  // namespace Mln::Sdk::Functional
