#pragma once

#include <span>
#include <vector>

#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

/// The operations that it takes to compute `results` from `given`, each after its operands.
[[nodiscard]] std::vector<const Operation*> operations_between(std::span<const Tensor> given,
                                                               std::span<const Tensor> results);

}  // namespace Mln::Sdk
