#pragma once

// Formulas over scalars, in C++'s notation.

#include <concepts>
#include <cstdint>
#include <variant>

#include "compiler/mlir/block.hpp"

namespace Mln::Compiler::Mlir {

/// An `f32` or an integer in a block, to which its operators write. They read an integer as
/// unsigned, and no ordering holds for NaN.
class Expr {
 public:
  /// An operand that may also be a number, which then takes the type of the other one.
  class Term;

  Expr(Block& block, Ssa value) : block_(&block), value_(std::move(value)) {}

  [[nodiscard]] Block& block() const { return *block_; }
  [[nodiscard]] const Ssa& ssa() const { return value_; }

  /// `term`, in the type of this.
  [[nodiscard]] Expr like(const Term& term) const;
  /// An operation such as `math.exp` or `arith.maxsi`, which keeps the type.
  [[nodiscard]] Expr apply(std::string_view operation) const;
  [[nodiscard]] Expr apply(std::string_view operation, const Term& other) const;
  [[nodiscard]] Expr cast(std::string_view operation, const std::string& type) const;
  /// An integer of another width: cut, or filled with zeros.
  [[nodiscard]] Expr resized(std::size_t bits) const;
  /// A comparison by `arith.cmpf` or `arith.cmpi`.
  [[nodiscard]] Expr is(std::string_view predicate, const Term& other) const;
  [[nodiscard]] Expr equals(const Term& other) const;
  [[nodiscard]] Expr is_nan() const;

  Expr operator-() const;
  Expr operator+(const Term& other) const;
  Expr operator-(const Term& other) const;
  Expr operator*(const Term& other) const;
  Expr operator/(const Term& other) const;
  Expr operator%(const Term& other) const;
  Expr operator&(const Term& other) const;
  Expr operator|(const Term& other) const;
  Expr operator^(const Term& other) const;
  Expr operator<<(const Term& other) const;
  Expr operator>>(const Term& other) const;
  Expr operator<(const Term& other) const;
  Expr operator>(const Term& other) const;
  Expr operator<=(const Term& other) const;
  Expr operator>=(const Term& other) const;

 private:
  [[nodiscard]] bool is_float() const { return value_.type == "f32"; }

  Block* block_;
  Ssa value_;
};

/// Lives only as long as the expression that it is written in.
class Expr::Term {
 public:
  Term(const Expr& value) : value_(&value) {}
  Term(double value) : value_(value) {}
  Term(std::integral auto value) : value_(static_cast<std::int64_t>(value)) {}

 private:
  friend Expr;
  std::variant<const Expr*, double, std::int64_t> value_;
};

Expr choose(const Expr& condition, const Expr& if_true, const Expr::Term& if_false);
/// `x`, but `special` where `condition` holds.
Expr except(const Expr& x, const Expr& condition, const Expr::Term& special);

}  // namespace Mln::Compiler::Mlir
