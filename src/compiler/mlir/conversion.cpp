#include "compiler/mlir/conversion.hpp"

#include <bit>
#include <cmath>

#include "base/half.hpp"

namespace Mln::Compiler::Mlir {
namespace {

constexpr std::uint32_t kInfinityBits = 0x7F800000;

/// An integer dtype holds the numbers from `lowest` up to, but not including, `limit`. Both are
/// powers of two or zero, and so exact as floats.
struct IntegerRange {
  explicit IntegerRange(DType dtype)
      : limit(std::ldexp(1.0, static_cast<int>(bit_width(dtype)) - (is_unsigned(dtype) ? 0 : 1))),
        lowest(is_unsigned(dtype) ? 0 : -limit) {}
  double limit;
  double lowest;
};

/// The bits that hold `value` as a `dtype`; a negative integer fills all 64.
std::uint64_t constant_bits(double value, DType dtype) {
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  if (is_floating_point(dtype)) {
    const auto real = static_cast<float>(value);
    if (dtype == DType::Float32) return std::bit_cast<std::uint32_t>(real);
    return dtype == DType::Float16 ? float_to_f16(real) : float_to_bf16(real);
  }
  const IntegerRange range(dtype);
  if (value >= range.limit) {
    return UINT64_MAX >> (64 - bit_width(dtype) + (is_unsigned(dtype) ? 0 : 1));
  }
  if (value >= 0) return static_cast<std::uint64_t>(value);
  return value < 0 ? static_cast<std::int64_t>(std::max(value, range.lowest)) : 0;
}

std::string hex_byte(std::uint64_t bits) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  return {kDigits[(bits >> 4) & 15], kDigits[bits & 15]};
}

/// `bits` plus what makes cutting off the lowest `dropped` of them round to nearest even.
Expr biased_to_even(const Expr& bits, int dropped) {
  return bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1);
}

// The 16-bit floats are converted by their bits. IREE drops a rounding to bf16 that is widened
// again, and on a CPU with no f16 instructions it turns f16's subnormal numbers into zero.

Expr widen(const Expr& x, DType from) {
  const Expr bits = bits_of(x, from).resized(32);
  if (from == DType::BFloat16) return from_bits(bits << 16, DType::Float32);
  const Expr magnitude = bits & 0x7FFF;
  const Expr subnormal = magnitude.cast("arith.sitofp", "f32") * 0x1p-24;
  Expr wide = (magnitude << 13) + ((127 - 15) << 23);
  wide = except(wide, magnitude >= 0x7C00, wide | kInfinityBits);
  wide = except(wide, magnitude < 0x0400, bits_of(subnormal, DType::Float32));
  return from_bits(wide | ((bits & 0x8000) << 16), DType::Float32);
}

Expr narrow(const Expr& x, DType to) {
  const Expr bits = bits_of(x, DType::Float32);
  if (to == DType::BFloat16) {
    return from_bits(except(biased_to_even(bits, 16) >> 16, x.is_nan(), 0x7FC0), to);
  }
  const Expr magnitude = x.apply("math.absf");
  const Expr rebiased = (bits & 0x7FFFFFFF) - ((127 - 15) << 23);
  // The floats from 0.5 on are 2^-24 apart, as the subnormal numbers are: the sum does the
  // rounding.
  const Expr subnormal = bits_of(magnitude + 0.5, DType::Float32) & 0x07FF;
  Expr half = (biased_to_even(rebiased, 13) >> 13).apply("arith.minui", 0x7C00);
  half = except(half, magnitude < 0x1p-14, subnormal);
  half = except(half, x.is_nan(), 0x7E00);
  return from_bits(half | ((bits >> 16) & 0x8000), to);
}

Expr float_to_integer(const Expr& x, DType to) {
  const IntegerRange range(to);
  const auto bound = [&](double value) { return Expr(x.block(), number(x.block(), value, to)); };
  const Expr fits = (x >= range.lowest) & (x < range.limit);
  const Expr cut =
      choose(fits, x, 0).cast(is_unsigned(to) ? "arith.fptoui" : "arith.fptosi", element_type(to));
  return except(except(cut, x < range.lowest, bound(range.lowest)), x >= range.limit,
                bound(range.limit));
}

Expr converted(const Expr& x, DType from, DType to) {
  if (from == to) return x;
  if (is_floating_point(from)) {
    const Expr real = from == DType::Float32 ? x : widen(x, from);
    if (to == DType::Bool) return real.is("une", 0).resized(8);
    if (!is_floating_point(to)) return float_to_integer(real, to);
    return to == DType::Float32 ? real : narrow(real, to);
  }
  if (to == DType::Bool) return x.is("ne", 0).resized(8);
  if (is_floating_point(to)) {
    const Expr real = x.cast(is_unsigned(from) ? "arith.uitofp" : "arith.sitofp", "f32");
    return converted(real, DType::Float32, to);
  }
  const bool extends_sign = !is_unsigned(from) && held_width(from) < held_width(to);
  return from_bits(extends_sign ? x.cast("arith.extsi", element_type(to)) : x, to);
}

}  // namespace

bool is_unsigned(DType dtype) {
  return dtype == DType::Bool || dtype_name(dtype).starts_with('u');
}

Ssa number(Block& block, double value, DType dtype) {
  const std::string type = element_type(dtype);
  const std::uint64_t bits = constant_bits(value, dtype);
  if (dtype == DType::Float32) return block.real(static_cast<float>(value));
  if (!is_floating_point(dtype)) return block.integer(static_cast<std::int64_t>(bits), type);
  return block.emit(type, "arith.constant 0x{}{} : {}", hex_byte(bits >> 8), hex_byte(bits), type);
}

TensorValue numbers(Block& block, std::span<const double> values, const TensorType& type) {
  if (values.empty()) return fill(block, type, number(block, 0, type.dtype));
  std::string digits;
  for (const double value : values) {
    const std::uint64_t bits = constant_bits(value, type.dtype);
    for (std::size_t bit = 0; bit < held_width(type.dtype); bit += 8) {
      digits += hex_byte(bits >> bit);
    }
  }
  return {block.emit(type.string(), "arith.constant dense<\"0x{}\"> : {}", digits, type), type};
}

Ssa convert(Block& block, const Ssa& x, DType from, DType to) {
  return converted({block, x}, from, to).ssa();
}

TensorValue convert(Block& block, const TensorValue& x, DType to) {
  const bool keeps_bits = x.type.dtype == to || (element_type(x.type.dtype) == element_type(to) &&
                                                 to != DType::Bool && bit_width(to) >= 8);
  if (keeps_bits) return {x.ssa, {x.type.extents, to}};
  return loop_nest(block, {{x, loop_range(x.type.extents.size())}}, {x.type.extents, to},
                   [&](Block& body, const std::vector<Ssa>& elements) {
                     return convert(body, elements[0], x.type.dtype, to);
                   });
}

Expr bits_of(const Expr& x, DType dtype) {
  if (dtype == DType::Int4) return x & 15;
  return x.cast("arith.bitcast", message("i{}", held_width(dtype)));
}

Expr from_bits(const Expr& bits, DType dtype) {
  const Expr held = bits.resized(held_width(dtype));
  if (dtype == DType::UInt4) return held & 15;
  if (dtype == DType::Int4) return (held << 4).apply("arith.shrsi", 4);
  return held.cast("arith.bitcast", element_type(dtype));
}

Expr reinterpreted(const Expr& x, DType from, DType to) {
  return from_bits(bits_of(x, from), to);
}

Expr narrower_part(const Expr& x, DType from, DType to, const Expr& part) {
  const Expr shift = part.resized(held_width(from)) * bit_width(to);
  return from_bits(bits_of(x, from) >> shift, to);
}

Expr joined_parts(Block& block, DType from, DType to,
                  const std::function<Ssa(std::int64_t)>& part) {
  Expr bits(block, block.integer(0, message("i{}", bit_width(to))));
  for (std::int64_t i = 0; i * bit_width(from) < bit_width(to); ++i) {
    const Expr narrow_bits = bits_of({block, part(i)}, from);
    bits = bits | (narrow_bits.resized(bit_width(to)) << (i * bit_width(from)));
  }
  return from_bits(bits, to);
}

Expr reduce_precision(const Expr& x, DType dtype, int exponent_bits, int mantissa_bits) {
  const int own_exponent = dtype == DType::Float16 ? 5 : 8;
  const int own_mantissa = static_cast<int>(bit_width(dtype)) - 1 - own_exponent;
  const auto bias = [](int bits) { return (1 << (bits - 1)) - 1; };
  const int infinity = ((1 << own_exponent) - 1) << own_mantissa;
  const std::uint32_t sign_bit = 1U << (bit_width(dtype) - 1);

  const Expr bits = bits_of(x, dtype).resized(32);
  const Expr magnitude = bits & (sign_bit - 1);
  Expr rounded = magnitude;
  if (const int dropped = own_mantissa - mantissa_bits; dropped > 0) {
    rounded = (biased_to_even(magnitude, dropped) >> dropped) << dropped;
  }
  if (exponent_bits < own_exponent) {
    const Expr exponent = rounded >> own_mantissa;
    rounded = except(rounded, exponent > bias(own_exponent) + bias(exponent_bits), infinity);
    rounded = except(rounded, exponent <= bias(own_exponent) - bias(exponent_bits), 0);
  }
  return from_bits(except(rounded | (bits & sign_bit), magnitude > infinity, bits), dtype);
}

}  // namespace Mln::Compiler::Mlir
