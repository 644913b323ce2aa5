#pragma once

// Sums of products. Floats are added up in f32, and integers wrap.

#include <cstdint>
#include <string>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// A sum of products as nested loops: one for each axis of the result, then those that are summed.
struct Loops {
  /// For each operand, the loop that walks each of its axes.
  std::vector<std::vector<std::int64_t>> of_operands;
  std::size_t result_rank = 0;

  bool operator==(const Loops&) const = default;
};

/// The result has the batch axes, then the other axes of `a`, then those of `b`.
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

  /// The loops that `a_axes` and `b_axes` describe.
  [[nodiscard]] Loops paired_loops() const;
  /// The loops that it runs. Only an `Einsum` has others than `paired_loops`.
  [[nodiscard]] virtual Loops loops() const { return paired_loops(); }

 protected:
  Contraction(std::string_view name, const Tensor& a, const Tensor& b, Axes of_a, Axes of_b)
      : Operation(name, {a, b}), a_axes(std::move(of_a)), b_axes(std::move(of_b)) {}

  [[nodiscard]] std::vector<Tensor> infer() const override;
  /// As `infer`, for a caller who has stated the result's shape.
  [[nodiscard]] std::vector<Tensor> infer_as(const Shape& stated) const;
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

/// A vector or a matrix by a vector or a matrix.
struct Dot final : Contraction {
  Dot(const Tensor& a, const Tensor& b, Shape out);
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// NumPy's `einsum` of two operands, such as `bij,bjk->bik`.
struct Einsum final : Contraction {
  Einsum(const Tensor& a, const Tensor& b, std::string subscripts, Shape out);
  std::string equation;
  Shape shape;

  [[nodiscard]] Loops loops() const override;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// NumPy's `einsum` of one operand: any mix of transposing, summing and taking diagonals.
struct UnaryEinsum final : Operation {
  UnaryEinsum(const Tensor& x, std::string subscripts, Shape out)
      : Operation("UnaryEinsum", {x}), equation(std::move(subscripts)), shape(std::move(out)) {}
  std::string equation;
  Shape shape;

  [[nodiscard]] Loops loops() const;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
