#pragma once

#include <mln/sdk/functional/layout.hpp>

namespace Mln::Sdk {

/// The matrix of which `x` is the `Transpose`; null if it is none. A product takes that instead,
/// since a kernel reads a weight either way round, but only the weight itself.
[[nodiscard]] inline const Tensor* before_transposing(const Tensor& x) {
  const auto* transpose = dynamic_cast<const Functional::Transpose*>(x.def.get());
  if (transpose == nullptr || transpose->permutation != Shape{1, 0}) return nullptr;
  return &transpose->operands().front();
}

}  // namespace Mln::Sdk
