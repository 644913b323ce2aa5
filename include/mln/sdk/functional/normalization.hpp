#pragma once

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// Normalizes the features along `axis`. Scales, offsets, means and variances are vectors with an
/// element for each feature.
class BatchNorm : public Operation {
 public:
  float epsilon;
  std::int64_t axis;

 protected:
  BatchNorm(std::string_view name, std::vector<Tensor> inputs, float eps, std::int64_t features)
      : Operation(name, std::move(inputs)), epsilon(eps), axis(features) {}

  /// Checks `x` and the `vectors` operands after it. Returns the type of `x`, then twice that of a
  /// vector.
  [[nodiscard]] std::vector<Tensor> result_types(std::size_t vectors) const;
};

/// `(x - mean) / sqrt(variance + eps) * scale + offset`.
struct BatchNormInference final : BatchNorm {
  BatchNormInference(const Tensor& x, const Tensor& scale, const Tensor& offset, const Tensor& mean,
                     const Tensor& variance, float eps, std::int64_t features)
      : BatchNorm("BatchNormInference", {x, scale, offset, mean, variance}, eps, features) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The same with the batch's own mean and biased variance, which are its second and third result.
struct BatchNormTraining final : BatchNorm {
  BatchNormTraining(const Tensor& x, const Tensor& scale, const Tensor& offset, float eps,
                    std::int64_t features)
      : BatchNorm("BatchNormTraining", {x, scale, offset}, eps, features) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The gradients of `x`, the scale and the offset, given that of `BatchNormTraining`'s output.
struct BatchNormGrad final : BatchNorm {
  BatchNormGrad(const Tensor& x, const Tensor& scale, const Tensor& mean, const Tensor& variance,
                const Tensor& gradient, float eps, std::int64_t features)
      : BatchNorm("BatchNormGrad", {x, scale, mean, variance, gradient}, eps, features) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
