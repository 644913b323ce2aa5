#include "compiler/mlir/elementary.hpp"

#include <array>
#include <bit>
#include <limits>
#include <numbers>

namespace Mln::Compiler::Mlir {
namespace {

using std::numbers::pi;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Expr as_bits(const Expr& x) {
  return x.cast("arith.bitcast", "i32");
}

Expr as_float(const Expr& bits) {
  return bits.cast("arith.bitcast", "f32");
}

Expr absolute(const Expr& x) {
  return x.apply("math.absf");
}

/// True for -0 too.
Expr has_sign(const Expr& x) {
  return as_bits(x).is("slt", 0);
}

/// For an `x` that is not negative.
Expr is_normal(const Expr& x) {
  return (x >= std::numeric_limits<float>::min()) & (x < kInfinity);
}

Expr negated_if(const Expr& condition, const Expr& x) {
  return except(x, condition, -x);
}

/// The coefficients start with the highest power's.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  Expr sum = x.like(*coefficients.begin());
  for (const double next : std::span(coefficients).subspan(1)) sum = sum * x + next;
  return sum;
}

/// `|x|` is `quarters` times π/2, plus a rest within ±π/4 that has this sine and cosine.
struct Angle {
  Expr quarters;
  Expr sine;
  Expr cosine;
};

/// `|x| * 2/π` modulo 4, with 62 bits after the point. This is Payne and Hanek's reduction: the
/// bits of 2/π that would only add multiples of 4 are skipped, so it is exact for any size.
Expr quarter_turns(const Expr& x) {
  // The binary digits of 2/π, after 32 zeros.
  constexpr std::array<std::uint32_t, 8> kDigits{0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                                 0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
  const Expr bits = as_bits(absolute(x));
  const Expr skipped = (bits >> 23).apply("arith.maxui", 120) - 120;
  const Expr first_word = skipped >> 5;
  const auto word = [&](std::size_t offset) {
    Expr picked = bits.like(kDigits[offset]);
    for (std::size_t first = 1; first <= 4; ++first) {
      picked = except(picked, first_word.equals(first), kDigits[first + offset]);
    }
    return picked;
  };
  const Expr shift = skipped & 31;
  const Expr significand = ((bits & 0x7FFFFF) | 0x800000).resized(64);
  const auto product = [&](std::size_t offset) {
    const Expr window = (word(offset) << shift) | ((word(offset + 1) >> 1) >> (shift ^ 31));
    return significand * window.resized(64);
  };
  return (product(0) << 32) + product(1) + (product(2) >> 32);
}

Angle reduced(const Expr& x) {
  const Expr turns = quarter_turns(x);
  const Expr nearest = (turns + (std::int64_t{1} << 61)) >> 62;
  const Expr is_small = absolute(x) < pi / 4;
  Expr rest = (turns - (nearest << 62)).cast("arith.sitofp", "f32") * (pi / 2 * 0x1p-62);
  rest = except(rest, is_small, absolute(x));
  rest = choose(absolute(x) < kInfinity, rest, kNan);
  // Taylor's series, up to the first term that is below f32's precision.
  const Expr square = rest * rest;
  const Expr odd_terms = polynomial(square, {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6});
  return {except(nearest.resized(32), is_small, 0), rest + rest * square * odd_terms,
          polynomial(square, {-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1})};
}

/// The sine of `angle` after `quarters` quarter turns in place of its own.
Expr turned_sine(const Angle& angle, const Expr& quarters) {
  return negated_if((quarters & 2) > 0, choose((quarters & 1) > 0, angle.cosine, angle.sine));
}

/// For a whole `n` within f32's exponents.
Expr two_to_the(const Expr& n) {
  return as_float((n + 127) << 23);
}

/// `x^y` for `x >= 0`. With `x = 2^k * m`, the large part `y * k` of the logarithm is kept exact.
Expr positive_power(const Expr& x, const Expr& y) {
  const Expr bits = as_bits(x);
  const auto half_root = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
  const Expr whole = choose(is_normal(x), (bits - half_root).apply("arith.shrsi", 23), 0);
  const Expr k = whole.cast("arith.sitofp", "f32");
  const Expr log_m = as_float(bits - (whole << 23)).apply("math.log");

  const Expr rough = y * (k + log_m * std::numbers::log2e);
  const Expr in_range = absolute(rough) < 200;
  const Expr n = choose(in_range, round_to_even(rough), 0);
  const Expr y_high = as_float(as_bits(y) & 0xFFFFF000);
  const Expr rest = (y_high * k - n + (y - y_high) * k) * std::numbers::ln2 + y * log_m;
  const Expr n_whole = n.cast("arith.fptosi", "i32");
  const Expr n_half = n_whole.apply("arith.shrsi", 1);
  return choose(in_range, rest, rough).apply("math.exp") * two_to_the(n_half) *
         two_to_the(n_whole - n_half);
}

}  // namespace

Expr round_down(const Expr& x) {
  const Expr nearest = round_to_even(x);
  return except(nearest, nearest > x, nearest - 1);
}

Expr round_to_even(const Expr& x) {
  // The floats from 2^23 on are whole, so the sum does the rounding.
  const Expr rounded = absolute(x) + 0x1p23 - 0x1p23;
  return except(x, absolute(x) < 0x1p23, rounded.apply("math.copysign", x));
}

Expr round_away_from_zero(const Expr& x) {
  const Expr below = round_down(absolute(x));
  return except(below, absolute(x) - below >= 0.5, below + 1).apply("math.copysign", x);
}

Expr sine(const Expr& x) {
  const Angle angle = reduced(x);
  return negated_if(has_sign(x), turned_sine(angle, angle.quarters));
}

Expr cosine(const Expr& x) {
  const Angle angle = reduced(x);
  return turned_sine(angle, angle.quarters + 1);
}

Expr tangent(const Expr& x) {
  return sine(x) / cosine(x);
}

Expr cube_root(const Expr& x) {
  const Expr rough = x.apply("math.cbrt");
  const Expr refined = rough + (x / (rough * rough) - rough) / 3;
  return choose((absolute(x) > 0) & (absolute(x) < kInfinity), refined, x);
}

Expr power(const Expr& base, const Expr& exponent) {
  constexpr int kMultipliedBits = 4;
  const Expr x = absolute(base);
  const Expr size = absolute(exponent);
  const Expr is_whole = round_to_even(size).equals(size);
  const Expr count = choose(is_whole & (size < 0x1p24), size, 0).cast("arith.fptosi", "i32");

  // Small whole exponents multiply, so that 3^2 is exactly 9.
  Expr product = x.like(1);
  Expr factor = x;
  for (int bit = 0; bit < kMultipliedBits; ++bit) {
    product = except(product, (count & (1 << bit)) > 0, product * factor);
    factor = factor * factor;
  }
  const Expr multiplies = is_whole & (size < (1 << kMultipliedBits)) & is_normal(product);
  product = except(product, exponent < 0, x.like(1) / product);

  Expr result = choose(multiplies, product, positive_power(x, exponent));
  result = except(result, base.equals(1) | (x.equals(1) & is_whole), 1);
  result = negated_if(has_sign(base) & ((count & 1) > 0), result);
  return except(result, (base < 0) & (x < kInfinity) & (is_whole ^ 1), kNan);
}

Expr remainder(const Expr& a, const Expr& b) {
  // A magnitude is `digits * 2^(exponent - 150)`.
  const auto exponent_of = [](const Expr& bits) { return (bits >> 23).apply("arith.maxui", 1); };
  const auto digits_of = [&](const Expr& bits) {
    return (bits - ((exponent_of(bits) - 1) << 23)).resized(64);
  };
  const Expr dividend = as_bits(absolute(a));
  const Expr divisor = as_bits(absolute(b)).apply("arith.maxui", 1);
  const Expr exponent = exponent_of(divisor);

  // Long division, by as many places at a time as fit beside 24 digits.
  constexpr int kPlaces = 40;
  Expr rest = digits_of(dividend);
  Expr places = (exponent_of(dividend) - exponent).apply("arith.maxsi", 0);
  for (int done = 0; done < 254; done += kPlaces) {
    const Expr now = places.apply("arith.minui", kPlaces);
    rest = (rest << now.resized(64)) % digits_of(divisor);
    places = places - now;
  }
  const Expr scaled =
      rest.resized(32).cast("arith.sitofp", "f32") * 0x1p-23 * as_float(exponent << 23);
  const Expr result = except(scaled.apply("math.copysign", a), dividend < divisor, a);
  return choose((absolute(a) < kInfinity) & (absolute(b) <= kInfinity) & (as_bits(absolute(b)) > 0),
                result, kNan);
}

Expr arc_tangent(const Expr& y, const Expr& x) {
  const Expr is_steep = absolute(y) > absolute(x);
  const Expr small = choose(is_steep, absolute(x), absolute(y));
  const Expr large = choose(is_steep, absolute(y), absolute(x));
  const Expr ratio = except(except(small / large, small.equals(large), 1), large.equals(0), 0);

  // Above tan(π/8), measure from π/4, so that Taylor's series converges quickly.
  const Expr is_high = ratio > std::numbers::sqrt2 - 1;
  const Expr t = except(ratio, is_high, (ratio - 1) / (ratio + 1));
  const Expr terms = polynomial(
      t * t, {1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11, 1.0 / 9, -1.0 / 7, 1.0 / 5, -1.0 / 3});
  Expr angle = t + t * (t * t) * terms;
  angle = except(angle, is_high, angle + pi / 4);
  angle = except(angle, is_steep, -angle + pi / 2);
  angle = except(angle, has_sign(x), -angle + pi);
  return except(negated_if(has_sign(y), angle), y.is("uno", x), kNan);
}

}  // namespace Mln::Compiler::Mlir
