#pragma once

// The operations that only a front end makes. They are no part of the SDK.

#include <string>
#include <utility>
#include <vector>

#include <mln/sdk/operation.hpp>

namespace Mln::Compiler {

/// A call of an MLIR function that the front end adds to the module. Nothing checks that function:
/// it must stay inside its operands, whatever their values and dynamic extents.
struct ImportedCall final : Sdk::Operation {
  using First = std::vector<Sdk::Tensor>;
  ImportedCall(std::vector<Sdk::Tensor> arguments, std::string function,
               std::vector<Sdk::Tensor> result_types)
      : Operation("ImportedCall", std::move(arguments)),
        symbol(std::move(function)),
        types_(std::move(result_types)) {}
  std::string symbol;

 private:
  [[nodiscard]] std::vector<Sdk::Tensor> infer() const override { return types_; }

  std::vector<Sdk::Tensor> types_;
};

/// `x`, in a call where one of its dynamic extents equals one of `other`. Any other call fails.
struct SharedExtent final : Sdk::Operation {
  SharedExtent(const Sdk::Tensor& x, std::size_t own_axis, const Sdk::Tensor& other,
               std::size_t their_axis, std::string failure)
      : Operation("SharedExtent", {x, other}),
        axis(own_axis),
        other_axis(their_axis),
        reason(std::move(failure)) {}
  std::size_t axis;
  std::size_t other_axis;
  std::string reason;

 private:
  [[nodiscard]] std::vector<Sdk::Tensor> infer() const override;
};

}  // namespace Mln::Compiler
