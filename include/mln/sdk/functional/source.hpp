#pragma once

// Operations with no operands.

#include <optional>
#include <utility>

#include <mln/sdk/operation.hpp>
#include <mln/sdk/weight.hpp>

namespace Mln::Sdk::Functional {

/// An input of the graph. The Compiler makes one for each tensor of a specialization.
struct Input final : Operation {
  explicit Input(Tensor declared = {}) : Operation("Input", {}), type(std::move(declared)) {}
  Tensor type;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// A weight. With `through_codec`, the policy's codec stores it; otherwise it stays f32.
struct Const final : Operation {
  using First = Weight;
  explicit Const(Weight data, bool through_codec = false,
                 std::optional<DType> element = std::nullopt)
      : Operation("Const", {}), weight(std::move(data)), quantize(through_codec), dtype(element) {}
  Weight weight;
  bool quantize;
  std::optional<DType> dtype;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
