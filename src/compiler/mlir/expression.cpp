#include "compiler/mlir/expression.hpp"

namespace Mln::Compiler::Mlir {

Expr Expr::like(const Term& term) const {
  if (const auto* computed = std::get_if<const Expr*>(&term.value_)) return **computed;
  if (const auto* real = std::get_if<double>(&term.value_)) {
    return {*block_, block_->real(static_cast<float>(*real))};
  }
  const std::int64_t whole = std::get<std::int64_t>(term.value_);
  return {*block_, is_float() ? block_->real(static_cast<float>(whole))
                              : block_->integer(whole, value_.type)};
}

Expr Expr::apply(std::string_view operation) const {
  return {*block_, block_->apply(operation, {value_})};
}

Expr Expr::apply(std::string_view operation, const Term& other) const {
  return {*block_, block_->apply(operation, {value_, like(other).value_})};
}

Expr Expr::cast(std::string_view operation, const std::string& type) const {
  return {*block_, block_->cast(operation, value_, type)};
}

Expr Expr::resized(std::size_t bits) const {
  const std::string type = message("i{}", bits);
  if (value_.type == "index") return cast("arith.index_cast", type);
  return cast(bits < std::stoul(value_.type.substr(1)) ? "arith.trunci" : "arith.extui", type);
}

Expr Expr::is(std::string_view predicate, const Term& other) const {
  return {*block_, block_->emit("i1", "arith.cmp{} {}, {}, {} : {}", is_float() ? 'f' : 'i',
                                predicate, value_, like(other).value_, value_.type)};
}

Expr Expr::equals(const Term& other) const {
  return is(is_float() ? "oeq" : "eq", other);
}

Expr Expr::is_nan() const {
  return is("uno", *this);
}

Expr Expr::operator-() const {
  return is_float() ? apply("arith.negf") : like(0) - *this;
}

#define MLN_OPERATOR(symbol, method, for_floats, for_integers)    \
  Expr Expr::operator symbol(const Term & other) const {          \
    return method(is_float() ? for_floats : for_integers, other); \
  }
MLN_OPERATOR(+, apply, "arith.addf", "arith.addi")
MLN_OPERATOR(-, apply, "arith.subf", "arith.subi")
MLN_OPERATOR(*, apply, "arith.mulf", "arith.muli")
MLN_OPERATOR(/, apply, "arith.divf", "arith.divui")
MLN_OPERATOR(%, apply, "arith.remf", "arith.remui")
MLN_OPERATOR(&, apply, "", "arith.andi")
MLN_OPERATOR(|, apply, "", "arith.ori")
MLN_OPERATOR(^, apply, "", "arith.xori")
MLN_OPERATOR(<<, apply, "", "arith.shli")
MLN_OPERATOR(>>, apply, "", "arith.shrui")
MLN_OPERATOR(<, is, "olt", "ult")
MLN_OPERATOR(>, is, "ogt", "ugt")
MLN_OPERATOR(<=, is, "ole", "ule")
MLN_OPERATOR(>=, is, "oge", "uge")
#undef MLN_OPERATOR

Expr choose(const Expr& condition, const Expr& if_true, const Expr::Term& if_false) {
  Block& block = condition.block();
  return {block, block.select(condition.ssa(), if_true.ssa(), if_true.like(if_false).ssa())};
}

Expr except(const Expr& x, const Expr& condition, const Expr::Term& special) {
  return choose(condition, x.like(special), x);
}

}  // namespace Mln::Compiler::Mlir
