#pragma once

#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// Walks a sequence of rows with a state, its last operand, so that the sequence can come in
/// pieces. The one result is flat: the output, and then the new state.
class Recurrence : public Operation {
 public:
  /// The output and the new state in the result `flat`, each in its own shape.
  static std::pair<Tensor, Tensor> split(Operations& operations, const Tensor& flat,
                                         Source where = {});

 protected:
  using Operation::Operation;

  /// The operand that has the output's shape.
  [[nodiscard]] virtual const Tensor& like_output() const = 0;
  /// Also checks that the operands are floats of one dtype, and that the state is static.
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
