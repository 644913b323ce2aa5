#pragma once

// Operations on stacks of square matrices of floats, `[.., N, N]`.

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// The upper triangular `U` with `x = U^T U`, or the lower `L` with `x = L L^T`. Only that triangle
/// of `x` is read, and the other is 0 in the result. A matrix that is not positive definite gives
/// NaNs.
struct Cholesky final : Operation {
  explicit Cholesky(const Tensor& x, bool lower_triangle = false)
      : Operation("Cholesky", {x}), lower(lower_triangle) {}
  bool lower;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// For real numbers the adjoint is the transpose.
enum class SolveTranspose { None, Transpose, Adjoint };

/// The `x` with `op(a) x = b`, or `x op(a) = b` if `a` is not on the left. Only one triangle of `a`
/// is read, and with `unit_diagonal` its diagonal counts as ones.
struct TriangularSolve final : Operation {
  TriangularSolve(const Tensor& a, const Tensor& b, bool left_side = true,
                  bool lower_triangle = false, bool unit_diagonal = false,
                  SolveTranspose op = SolveTranspose::None)
      : Operation("TriangularSolve", {a, b}),
        left(left_side),
        lower(lower_triangle),
        unit(unit_diagonal),
        transpose(op) {}
  bool left;
  bool lower;
  bool unit;
  SolveTranspose transpose;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
