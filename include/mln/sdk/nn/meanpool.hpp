#pragma once

#include <mln/sdk/module.hpp>

namespace Mln::Sdk::Nn {

/// One vector for a sequence: the mean of the rows of `[.., rows, width]`.
class MeanPool : public Module {
 public:
  Tensor forward(const Tensor& x, Source at = {});
  /// Counts only the rows where `mask`, `[.., rows]`, is 1 and not 0, as sentence-transformers
  /// does.
  Tensor forward(const Tensor& x, const Tensor& mask, Source at = {});
};

}  // namespace Mln::Sdk::Nn
