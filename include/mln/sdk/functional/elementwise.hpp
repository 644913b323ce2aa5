#pragma once

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// A function of each element.
class Unary : public Operation {
 protected:
  enum class Domain { Numbers, Floats };
  Unary(std::string_view name, Domain domain, const Tensor& x)
      : Operation(name, {x}), domain_(domain) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;

  Domain domain_;
};

/// A function of each pair of elements. The result is shaped as `a`, to which `b` broadcasts by
/// NumPy's rules.
class Binary : public Operation {
 protected:
  Binary(std::string_view name, const Tensor& a, const Tensor& b) : Operation(name, {a, b}) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

#define MLN_UNARY(Name, domain)                                         \
  struct Name final : Unary {                                           \
    explicit Name(const Tensor& x) : Unary(#Name, Domain::domain, x) {} \
  }
#define MLN_BINARY(Name)                                            \
  struct Name final : Binary {                                      \
    Name(const Tensor& a, const Tensor& b) : Binary(#Name, a, b) {} \
  }

MLN_UNARY(Abs, Numbers);
MLN_UNARY(Negate, Numbers);
MLN_UNARY(Exp, Floats);
MLN_UNARY(Log, Floats);
MLN_UNARY(Sqrt, Floats);
MLN_UNARY(Rsqrt, Floats);
MLN_UNARY(Tanh, Floats);
MLN_UNARY(Logistic, Floats);

MLN_BINARY(Add);
MLN_BINARY(Subtract);
MLN_BINARY(Multiply);
/// An integer divided by zero has all bits set.
MLN_BINARY(Divide);
MLN_BINARY(Maximum);
MLN_BINARY(Minimum);

#undef MLN_UNARY
#undef MLN_BINARY

/// A float that becomes an integer is cut towards zero and clamped to the integer's range; NaN
/// becomes 0.
struct Convert final : Operation {
  Convert(const Tensor& x, DType target) : Operation("Convert", {x}), dtype(target) {}
  DType dtype;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
