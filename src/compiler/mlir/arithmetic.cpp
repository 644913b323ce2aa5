#include "compiler/mlir/arithmetic.hpp"

#include <limits>
#include <map>
#include <numbers>

#include "compiler/mlir/elementary.hpp"

namespace Mln::Compiler::Mlir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// How MLIR spells one operation for each kind of number.
struct Forms {
  std::string_view for_floats, for_signed, for_unsigned;

  [[nodiscard]] std::string_view of(DType dtype) const {
    if (is_floating_point(dtype)) return for_floats;
    return is_unsigned(dtype) ? for_unsigned : for_signed;
  }
};

const std::map<std::string_view, Forms> kComparisons{
    {"Equal", {"oeq", "eq", "eq"}},     {"NotEqual", {"une", "ne", "ne"}},
    {"Less", {"olt", "slt", "ult"}},    {"LessEqual", {"ole", "sle", "ule"}},
    {"Greater", {"ogt", "sgt", "ugt"}}, {"GreaterEqual", {"oge", "sge", "uge"}}};

const std::map<std::string_view, Forms> kPlainBinaries{
    {"Add", {"arith.addf", "arith.addi", "arith.addi"}},
    {"Subtract", {"arith.subf", "arith.subi", "arith.subi"}},
    {"Multiply", {"arith.mulf", "arith.muli", "arith.muli"}},
    {"Divide", {"arith.divf", "", ""}},
    {"Maximum", {"arith.maximumf", "arith.maxsi", "arith.maxui"}},
    {"Minimum", {"arith.minimumf", "arith.minsi", "arith.minui"}},
    {"BitwiseAnd", {"", "arith.andi", "arith.andi"}},
    {"BitwiseOr", {"", "arith.ori", "arith.ori"}},
    {"BitwiseXor", {"", "arith.xori", "arith.xori"}}};

const std::map<std::string_view, std::string_view> kPlainFloatUnaries{
    {"Abs", "math.absf"},    {"Negate", "arith.negf"}, {"Exp", "math.exp"},
    {"Expm1", "math.expm1"}, {"Log", "math.log"},      {"Log1p", "math.log1p"},
    {"Sqrt", "math.sqrt"},   {"Tanh", "math.tanh"},    {"Erf", "math.erf"}};

Expr float_unary(std::string_view kind, const Expr& x) {
  if (kind == "Floor") return round_down(x);
  if (kind == "Ceil") return -round_down(-x);
  if (kind == "Round") return round_away_from_zero(x);
  if (kind == "RoundNearestEven") return round_to_even(x);
  if (kind == "Sin") return sine(x);
  if (kind == "Cos") return cosine(x);
  if (kind == "Tan") return tangent(x);
  if (kind == "Cbrt") return cube_root(x);
  if (kind == "Sign") return except(except(x, x > 0, 1), x < 0, -1);
  if (kind == "Rsqrt") return x.like(1) / x.apply("math.sqrt");
  if (kind == "Logistic") return x.like(1) / ((-x).apply("math.exp") + 1);
  if (kind == "Gelu") return ((x * (1 / std::numbers::sqrt2)).apply("math.erf") + 1) * (x * 0.5);
  if (kind == "Softplus") {
    const Expr decay = (-x.apply("math.absf")).apply("math.exp");
    return x.apply("arith.maximumf", 0) + decay.apply("math.log1p");
  }
  return x.apply(kPlainFloatUnaries.at(kind));
}

Expr integer_unary(std::string_view kind, const Expr& x, DType dtype) {
  if (kind == "Negate") return -x;
  if (kind == "BitwiseNot") return x ^ (dtype == DType::Bool ? 1 : -1);
  if (kind == "Abs") return is_unsigned(dtype) ? x : x.apply("arith.maxsi", -x);
  if (kind == "Sign") {
    if (is_unsigned(dtype)) return x.apply("arith.minui", 1);
    return x.apply("arith.minsi", 1).apply("arith.maxsi", -1);
  }
  // SPIR-V counts bits only in words of 32.
  const Expr bits = bits_of(x, dtype);
  const Expr low = bits.resized(32);
  if (bit_width(dtype) <= 32) {
    if (kind == "PopulationCount") return low.apply("math.ctpop");
    return low.apply("math.ctlz") - (32 - bit_width(dtype));
  }
  const Expr high = (bits >> 32).resized(32);
  if (kind == "PopulationCount") return low.apply("math.ctpop") + high.apply("math.ctpop");
  return choose(high > 0, high.apply("math.ctlz"), low.apply("math.ctlz") + 32);
}

Expr quotient(const Expr& a, const Expr& b, DType dtype) {
  // The processor traps on a zero divisor, and on the lowest number divided by -1.
  const Expr divisor = except(b, b.equals(0), 1);
  if (is_unsigned(dtype)) return except(a / divisor, b.equals(0), -1);
  const Expr cut = a.apply("arith.divsi", except(divisor, b.equals(-1), 1));
  return except(except(cut, b.equals(-1), -a), b.equals(0), -1);
}

Expr integer_power(const Expr& base, const Expr& exponent, DType dtype) {
  Expr product = base.like(1);
  Expr factor = base;
  for (std::size_t bit = 0; bit < bit_width(dtype); ++bit) {
    product = except(product, ((exponent >> bit) & 1) > 0, product * factor);
    factor = factor * factor;
  }
  if (is_unsigned(dtype)) return product;
  // One over a power is cut to zero, unless the base is 1 or -1.
  return except(product, exponent.is("slt", 0) & base.is("ne", 1) & base.is("ne", -1), 0);
}

Expr shifted(std::string_view kind, const Expr& x, const Expr& amount, DType dtype) {
  const std::size_t last = bit_width(dtype) - 1;
  const Expr allowed = amount.apply("arith.minui", last);
  if (kind == "ShiftRightArithmetic") {
    return (dtype == DType::UInt4 ? from_bits(x, DType::Int4) : x).apply("arith.shrsi", allowed);
  }
  const Expr moved = kind == "ShiftLeftLogical" ? x << allowed : bits_of(x, dtype) >> allowed;
  return except(moved, amount > last, 0);
}

Expr integer_binary(std::string_view kind, const Expr& a, const Expr& b, DType dtype) {
  if (kind == "Add" && dtype == DType::Bool) return a | b;
  if (kind == "Divide") return quotient(a, b, dtype);
  if (kind == "Remainder") return a - quotient(a, b, dtype) * b;
  if (kind == "Power") return integer_power(a, b, dtype);
  if (kind.starts_with("Shift")) return shifted(kind, a, b, dtype);
  return a.apply(kPlainBinaries.at(kind).of(dtype), b);
}

Expr float_binary(std::string_view kind, const Expr& a, const Expr& b) {
  if (kind == "Power") return power(a, b);
  if (kind == "Remainder") return remainder(a, b);
  if (kind == "Atan2") return arc_tangent(a, b);
  return a.apply(kPlainBinaries.at(kind).for_floats, b);
}

/// `x` in the type that it is computed in.
Expr operand(Block& block, const Ssa& x, DType dtype) {
  return {block, is_floating_point(dtype) ? convert(block, x, dtype, DType::Float32) : x};
}

}  // namespace

Ssa unary(Block& block, std::string_view kind, const Ssa& x, DType dtype) {
  const Expr value = operand(block, x, dtype);
  if (!is_floating_point(dtype)) return from_bits(integer_unary(kind, value, dtype), dtype).ssa();
  if (kind == "IsFinite") return (value.apply("math.absf") < kInfinity).resized(8).ssa();
  return convert(block, float_unary(kind, value).ssa(), DType::Float32, dtype);
}

Ssa binary(Block& block, std::string_view kind, const Ssa& a, const Ssa& b, DType dtype) {
  const Expr left = operand(block, a, dtype);
  const Expr right = operand(block, b, dtype);
  if (const auto found = kComparisons.find(kind); found != kComparisons.end()) {
    return left.is(found->second.of(dtype), right).resized(8).ssa();
  }
  if (!is_floating_point(dtype)) {
    return from_bits(integer_binary(kind, left, right, dtype), dtype).ssa();
  }
  return convert(block, float_binary(kind, left, right).ssa(), DType::Float32, dtype);
}

Ssa clamped_index(Block& block, const Ssa& x, DType dtype, const Ssa& last) {
  Expr wide(block, convert(block, x, dtype, DType::Int64));
  if (!is_unsigned(dtype)) wide = wide.apply("arith.maxsi", 0);
  wide = wide.apply("arith.minui", Expr(block, last).resized(64));
  return wide.cast("arith.index_cast", "index").ssa();
}

}  // namespace Mln::Compiler::Mlir
