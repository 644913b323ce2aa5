#include "compiler/mlir/arithmetic.hpp"

#include <cmath>
#include <map>

namespace Mln::Compiler::Mlir {
namespace {

/// An integer dtype holds the numbers from `lowest` up to, but not including, `limit`. Both are
/// powers of two or zero, and so exact as floats.
struct IntegerRange {
  explicit IntegerRange(DType dtype)
      : limit(std::ldexp(1.0, static_cast<int>(bit_width(dtype)) - (is_unsigned(dtype) ? 0 : 1))),
        lowest(is_unsigned(dtype) ? 0 : -limit) {}
  double limit;
  double lowest;
};

Ssa divide_integers(Block& block, const Ssa& a, const Ssa& b, DType dtype) {
  // The processor traps on a zero divisor, and on the lowest number divided by -1.
  const Ssa all_bits = block.integer(-1, a.type);
  const Ssa one = block.integer(1, a.type);
  const Ssa by_zero = block.compare("eq", b, block.integer(0, a.type));
  Ssa divisor = block.select(by_zero, one, b);
  if (is_unsigned(dtype)) {
    return block.select(by_zero, all_bits, block.apply("arith.divui", {a, divisor}));
  }
  const Ssa overflows = block.apply(
      "arith.andi", {block.compare("eq", a, number(block, IntegerRange(dtype).lowest, dtype)),
                     block.compare("eq", b, all_bits)});
  divisor = block.select(overflows, one, divisor);
  return block.select(by_zero, all_bits, block.apply("arith.divsi", {a, divisor}));
}

Ssa float_to_integer(Block& block, const Ssa& x, DType to) {
  const IntegerRange range(to);
  const auto is = [&](std::string_view predicate, double bound) {
    return block.emit("i1", "arith.cmpf {}, {}, {} : f32", predicate, x,
                      block.real(static_cast<float>(bound)));
  };
  const Ssa too_low = is("olt", range.lowest);
  const Ssa too_high = is("oge", range.limit);
  const Ssa fits = block.apply("arith.andi", {is("oge", range.lowest), is("olt", range.limit)});
  Ssa result = block.cast(is_unsigned(to) ? "arith.fptoui" : "arith.fptosi",
                          block.select(fits, x, block.real(0)), element_type(to));
  result = block.select(too_low, number(block, range.lowest, to), result);
  return block.select(too_high, number(block, range.limit, to), result);
}

}  // namespace

bool is_unsigned(DType dtype) {
  return dtype_name(dtype).starts_with('u');
}

Ssa number(Block& block, double value, DType dtype) {
  const std::string type = element_type(dtype);
  if (is_floating_point(dtype)) {
    return block.cast("arith.truncf", block.real(static_cast<float>(value)), type);
  }
  const IntegerRange range(dtype);
  const std::size_t unused_bits = 64 - bit_width(dtype);
  std::uint64_t bits = 0;
  if (value >= range.limit) {
    bits = UINT64_MAX >> (unused_bits + (is_unsigned(dtype) ? 0 : 1));
  } else if (value >= 0) {
    bits = static_cast<std::uint64_t>(value);
  } else if (value < 0) {
    bits = static_cast<std::int64_t>(std::max(value, range.lowest));
  }
  return block.integer(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits, type);
}

Ssa unary(Block& block, std::string_view kind, const Ssa& x, DType dtype) {
  if (!is_floating_point(dtype)) {
    if (kind == "Negate") return block.apply("arith.subi", {block.integer(0, x.type), x});
    return is_unsigned(dtype) ? x : block.apply("math.absi", {x});
  }
  if (kind == "Logistic") {
    const Ssa one = block.real(1);
    const Ssa decay = block.apply("math.exp", {block.apply("arith.negf", {x})});
    return block.apply("arith.divf", {one, block.apply("arith.addf", {one, decay})});
  }
  if (kind == "Rsqrt") {
    return block.apply("arith.divf", {block.real(1), block.apply("math.sqrt", {x})});
  }
  static const std::map<std::string_view, std::string_view> operations{
      {"Abs", "math.absf"}, {"Negate", "arith.negf"}, {"Exp", "math.exp"},
      {"Log", "math.log"},  {"Sqrt", "math.sqrt"},    {"Tanh", "math.tanh"}};
  return block.apply(operations.at(kind), {x});
}

Ssa binary(Block& block, std::string_view kind, const Ssa& a, const Ssa& b, DType dtype) {
  if (kind == "Divide" && !is_floating_point(dtype)) return divide_integers(block, a, b, dtype);
  struct Forms {
    std::string_view for_floats, for_signed, for_unsigned;
  };
  static const std::map<std::string_view, Forms> operations{
      {"Add", {"arith.addf", "arith.addi", "arith.addi"}},
      {"Subtract", {"arith.subf", "arith.subi", "arith.subi"}},
      {"Multiply", {"arith.mulf", "arith.muli", "arith.muli"}},
      {"Divide", {"arith.divf", "", ""}},
      {"Maximum", {"arith.maximumf", "arith.maxsi", "arith.maxui"}},
      {"Minimum", {"arith.minimumf", "arith.minsi", "arith.minui"}}};
  const Forms& forms = operations.at(kind);
  if (is_floating_point(dtype)) return block.apply(forms.for_floats, {a, b});
  return block.apply(is_unsigned(dtype) ? forms.for_unsigned : forms.for_signed, {a, b});
}

Ssa convert(Block& block, const Ssa& x, DType from, DType to) {
  if (!is_floating_point(from) && !is_floating_point(to)) {
    const char* widen = is_unsigned(from) ? "arith.extui" : "arith.extsi";
    return block.cast(bit_width(to) < bit_width(from) ? "arith.trunci" : widen, x,
                      element_type(to));
  }
  const char* from_integer = is_unsigned(from) ? "arith.uitofp" : "arith.sitofp";
  const Ssa real = block.cast(is_floating_point(from) ? "arith.extf" : from_integer, x, "f32");
  if (is_floating_point(to)) return block.cast("arith.truncf", real, element_type(to));
  return float_to_integer(block, real, to);
}

TensorValue convert(Block& block, const TensorValue& x, DType to) {
  if (x.ssa.type == tensor_type(x.type.shape(), to)) return {x.ssa, {x.type.extents, to}};
  return loop_nest(block, {{x, loop_range(x.type.extents.size())}}, {x.type.extents, to},
                   [&](Block& body, const std::vector<Ssa>& elements) {
                     return convert(body, elements[0], x.type.dtype, to);
                   });
}

Ssa clamped_index(Block& block, const Ssa& x, DType dtype, const Ssa& last) {
  Ssa wide = convert(block, x, dtype, DType::Int64);
  if (!is_unsigned(dtype)) wide = block.apply("arith.maxsi", {wide, block.integer(0, "i64")});
  wide = block.apply("arith.minui", {wide, block.cast("arith.index_cast", last, "i64")});
  return block.cast("arith.index_cast", wide, "index");
}

}  // namespace Mln::Compiler::Mlir
