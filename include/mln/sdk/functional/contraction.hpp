#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// A sum of products. The result has the batch axes, then the other axes of `a`, then those of `b`.
class Contraction : public Operation {
 public:
  /// The axes of one operand that are paired with the other's.
  struct Axes {
    std::vector<std::int64_t> batch;
    std::vector<std::int64_t> contract;

    /// The remaining axes of an operand of rank `rank`.
    [[nodiscard]] std::vector<std::int64_t> free(std::size_t rank) const;
  };
  Axes a_axes;
  Axes b_axes;

 protected:
  Contraction(std::string_view name, const Tensor& a, const Tensor& b, Axes of_a, Axes of_b)
      : Operation(name, {a, b}), a_axes(std::move(of_a)), b_axes(std::move(of_b)) {}

  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct DotGeneral final : Contraction {
  DotGeneral(const Tensor& a, const Tensor& b, std::vector<std::int64_t> a_batch,
             std::vector<std::int64_t> b_batch, std::vector<std::int64_t> a_contract,
             std::vector<std::int64_t> b_contract, Shape out)
      : Contraction("DotGeneral", a, b, {std::move(a_batch), std::move(a_contract)},
                    {std::move(b_batch), std::move(b_contract)}),
        shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// `[.., M, K]` by `[.., K, N]` with the same leading extents, or by one `[K, N]` for all of them.
struct MatMul final : Contraction {
  MatMul(const Tensor& a, const Tensor& b);

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
