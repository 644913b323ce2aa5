#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

/// A tensor, or a number that takes the dtype of the tensor beside it.
struct Operand {
  Operand(Tensor value, Source at = {}) : tensor(std::move(value)), where(at) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number value, Source at = {}) : number(static_cast<long double>(value)), where(at) {}

  Tensor tensor;
  /// Wide enough to tell whether a 64-bit integer survives as a `double`.
  std::optional<long double> number;
  Source where;
};

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
/// As in C++, an integer quotient is cut towards zero, and a remainder has the sign of `a`.
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator%(const Operand& a, const Operand& b);
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator<<(const Operand& a, const Operand& b);
/// Keeps the sign of a signed integer.
Tensor operator>>(const Operand& a, const Operand& b);
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor operator-(const Operand& x);
Tensor operator~(const Operand& x);

/// These make `a` name a new value. Copies of `a` keep the old one.
Tensor& operator+=(Tensor& a, const Operand& b);
Tensor& operator-=(Tensor& a, const Operand& b);
Tensor& operator*=(Tensor& a, const Operand& b);
Tensor& operator/=(Tensor& a, const Operand& b);

Tensor pow(const Operand& base, const Operand& exponent);
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
Tensor atan2(const Operand& y, const Operand& x);
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);
/// `a` where `condition` holds, and `b` elsewhere. All three broadcast.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);
Tensor cast(const Tensor& x, DType dtype, Source at = {});

Tensor abs(const Tensor& x, Source at = {});
Tensor sign(const Tensor& x, Source at = {});
Tensor floor(const Tensor& x, Source at = {});
Tensor ceil(const Tensor& x, Source at = {});
/// Halves go to the even neighbour, as in NumPy.
Tensor round(const Tensor& x, Source at = {});
Tensor square(const Tensor& x, Source at = {});
Tensor sqrt(const Tensor& x, Source at = {});
Tensor rsqrt(const Tensor& x, Source at = {});
Tensor cbrt(const Tensor& x, Source at = {});
Tensor exp(const Tensor& x, Source at = {});
Tensor expm1(const Tensor& x, Source at = {});
Tensor log(const Tensor& x, Source at = {});
Tensor log1p(const Tensor& x, Source at = {});
Tensor sin(const Tensor& x, Source at = {});
Tensor cos(const Tensor& x, Source at = {});
Tensor tan(const Tensor& x, Source at = {});
Tensor tanh(const Tensor& x, Source at = {});
Tensor erf(const Tensor& x, Source at = {});
Tensor is_finite(const Tensor& x, Source at = {});

Tensor relu(const Tensor& x, Source at = {});
Tensor sigmoid(const Tensor& x, Source at = {});
Tensor softplus(const Tensor& x, Source at = {});
Tensor silu(const Tensor& x, Source at = {});
Tensor gelu(const Tensor& x, Source at = {});
/// PyTorch's `gelu(x, approximate="tanh")`.
Tensor gelu_tanh(const Tensor& x, Source at = {});

}  // namespace Mln::Sdk
