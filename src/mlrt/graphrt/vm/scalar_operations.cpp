#include <algorithm>
#include <bit>
#include <cmath>

#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/vm/operations.hpp"

namespace M::GraphRT {
namespace {

using I32 = std::int32_t;
using I64 = std::int64_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// Integers wrap around, so what could overflow is computed unsigned.

template <typename T>
T negate(T value) {
  return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(value));
}

template <typename T>
T divide(T a, T b) {
  if (b == 0) raise_failed("it divided an integer by zero");
  return std::is_signed_v<T> && b == T(-1) ? negate(a) : a / b;
}

template <typename T>
T remainder(T a, T b) {
  return a - static_cast<std::make_unsigned_t<T>>(divide(a, b)) * b;
}

template <typename T>
T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

template <typename T>
T choose(U32 index, T otherwise, Repeated<T> cases) {
  return index < cases.size() ? cases[index] : otherwise;
}

/// The opcodes of i32 and of i64 come in runs of the same order. These are where the runs start.
struct IntegerOpcodes {
  std::uint8_t select, choose, add, bit_not, shift_left, equal, leading_zeros, abs, min;
};

template <typename S>
void add_integer_operations(OperationTable& table, IntegerOpcodes first) {
  using U = std::make_unsigned_t<S>;
  constexpr U32 kShiftMask = 8 * sizeof(S) - 1;
  table.add<select<S>>(first.select);
  table.add<choose<S>>(first.choose);

  table.add(first.add++, [](U a, U b) { return a + b; });
  table.add(first.add++, [](U a, U b) { return a - b; });
  table.add(first.add++, [](U a, U b) { return a * b; });
  table.add<divide<S>>(first.add++);
  table.add<divide<U>>(first.add++);
  table.add<remainder<S>>(first.add++);
  table.add<remainder<U>>(first.add++);
  table.add(first.add++, [](U a, U b, U c) { return a * b + c; });

  table.add(first.bit_not++, [](U a) { return ~a; });
  table.add(first.bit_not++, [](U a, U b) { return a & b; });
  table.add(first.bit_not++, [](U a, U b) { return a | b; });
  table.add(first.bit_not++, [](U a, U b) { return a ^ b; });

  table.add(first.shift_left++, [](U a, U32 bits) { return a << (bits & kShiftMask); });
  table.add(first.shift_left++, [](S a, U32 bits) { return a >> (bits & kShiftMask); });
  table.add(first.shift_left++, [](U a, U32 bits) { return a >> (bits & kShiftMask); });

  table.add(first.equal++, [](U a, U b) { return a == b; });
  table.add(first.equal++, [](U a, U b) { return a != b; });
  table.add(first.equal++, [](S a, S b) { return a < b; });
  table.add(first.equal++, [](U a, U b) { return a < b; });
  table.add(first.equal++, [](U a) { return a != 0; });

  table.add(first.leading_zeros, [](U a) -> U { return std::countl_zero(a); });
  table.add(first.abs, [](S a) { return a < 0 ? negate(a) : a; });

  table.add(first.min++, [](S a, S b) { return std::min(a, b); });
  table.add(first.min++, [](U a, U b) { return std::min(a, b); });
  table.add(first.min++, [](S a, S b) { return std::max(a, b); });
  table.add(first.min++, [](U a, U b) { return std::max(a, b); });
}

void add_integer_conversions(OperationTable& table) {
  table.add(64, [](U32 a) { return a & 0xFF; });
  table.add(65, [](U32 a) { return a & 0xFFFF; });
  table.add(66, [](U64 a) { return static_cast<U32>(a); });
  table.add(67, [](I32 a) { return (a << 24) >> 24; });
  table.add(68, [](U32 a) { return a & 0xFF; });
  table.add(69, [](I32 a) { return (a << 16) >> 16; });
  table.add(70, [](U32 a) { return a & 0xFFFF; });
  table.add(71, [](I32 a) { return I64{a}; });
  table.add(72, [](U32 a) { return U64{a}; });
}

// Where C++ offers a choice, these do what IREE's runtime does: `rem` is the IEEE remainder, casts
// to integers round, and "ordered not equal" holds for NaN.
void add_float_operations(OperationTable& table) {
  table.add(4, [] { return 0.0F; });
  table.add(5, [](Literal32 bits) { return bits.value; });
  table.add<select<float>>(8);
  table.add<choose<float>>(9);
  table.add(10, [](float a, float b) { return a + b; });
  table.add(11, [](float a, float b) { return a - b; });
  table.add(12, [](float a, float b) { return a * b; });
  table.add(13, [](float a, float b) { return a / b; });
  table.add(14, [](float a, float b) { return std::remainder(a, b); });
  table.add(15, [](float a, float b, float c) { return a * b + c; });
  table.add(16, [](float a) { return std::fabs(a); });
  table.add(17, [](float a) { return -a; });
  table.add(18, [](float a) { return std::ceil(a); });
  table.add(19, [](float a) { return std::floor(a); });
  table.add(20, [](I32 a) { return static_cast<float>(a); });
  table.add(21, [](U32 a) { return static_cast<float>(a); });
  table.add(22, [](float a) { return static_cast<I32>(std::lround(a)); });
  table.add(23, [](float a) { return static_cast<U32>(std::lround(a)); });
  table.add(24, [](U32 bits) { return bits; });
  table.add(25, [](U32 bits) { return bits; });
  table.add(26, [](float a) { return std::atan(a); });
  table.add(27, [](float a, float b) { return std::atan2(a, b); });
  table.add(28, [](float a) { return std::cos(a); });
  table.add(29, [](float a) { return std::sin(a); });
  table.add(30, [](float a) { return std::exp(a); });
  table.add(31, [](float a) { return std::exp2(a); });
  table.add(32, [](float a) { return std::expm1(a); });
  table.add(33, [](float a) { return std::log(a); });
  table.add(34, [](float a) { return std::log10(a); });
  table.add(35, [](float a) { return std::log1p(a); });
  table.add(36, [](float a) { return std::log2(a); });
  table.add(37, [](float a, float b) { return std::pow(a, b); });
  table.add(38, [](float a) { return 1 / std::sqrt(a); });
  table.add(39, [](float a) { return std::sqrt(a); });
  table.add(40, [](float a) { return std::tanh(a); });
  table.add(41, [](float a) { return std::erf(a); });
  table.add(42, [](float a, float b) { return a == b; });
  table.add(43, [](float a, float b) { return std::isunordered(a, b) || a == b; });
  table.add(44, [](float a, float b) { return a != b; });
  table.add(45, [](float a, float b) { return a != b; });
  table.add(46, [](float a, float b) { return a < b; });
  table.add(47, [](float a, float b) { return !(a >= b); });
  table.add(48, [](float a, float b) { return a <= b; });
  table.add(49, [](float a, float b) { return !(a > b); });
  table.add(50, [](float a) { return std::isnan(a); });
  table.add(54, [](float a) { return std::round(a); });
  table.add(55, [](float a, float b) { return std::min(a, b); });
  table.add(56, [](float a, float b) { return std::max(a, b); });
  table.add(57, [](float a) { return roundevenf(a); });
  table.add(58, [](float a) -> I64 { return std::lround(a); });
  table.add(59, [](float a) -> U64 {
    return a >= 0x1p63F && a < 0x1p64F ? static_cast<U64>(a) : std::lround(a);
  });
  table.add(60, [](I64 a) { return static_cast<float>(a); });
  table.add(61, [](U64 a) { return static_cast<float>(a); });
}

}  // namespace

void add_scalar_operations(Operations& operations) {
  OperationTable& core = operations.core;
  core.add(12, [] { return U32{0}; });
  core.add(13, [](Literal32 literal) { return literal.value; });
  core.add(14, [] { return U64{0}; });
  core.add(15, [](Literal64 literal) { return literal.value; });
  // `import.resolved`: a module with an import that is missing does not load.
  core.add(92, [](Literal32) { return true; });
  add_integer_operations<I32>(core, {28, 31, 34, 50, 58, 73, 117, 119, 122});
  add_integer_operations<I64>(core, {29, 32, 42, 54, 61, 78, 118, 120, 126});
  add_integer_conversions(core);
  add_float_operations(operations.f32);
}

}  // namespace M::GraphRT
