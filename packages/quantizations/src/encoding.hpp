#pragma once

// What the codecs share on the host: groups of a row, and their scales.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <mln/sdk/row_codec.hpp>

namespace Quantizations {

using Bytes = std::vector<std::uint8_t>;
using Components = std::vector<Mln::Sdk::Parameter::Component>;
using Half = _Float16;

inline constexpr Mln::Error kNotFinite{"quantizations", 1, "it has an infinity or a NaN"};
inline constexpr Mln::Error kTooLarge{"quantizations", 2, "it has a value that is too large"};

/// The elements at one index of the first axis.
inline std::int64_t row_length(const Mln::Sdk::Weight& weight) {
  std::int64_t length = 1;
  for (std::size_t axis = 1; axis < weight.shape.size(); ++axis) length *= weight.shape[axis];
  return length;
}

inline std::int64_t groups_in_row(const Mln::Sdk::Weight& weight, std::int64_t group_size) {
  return (row_length(weight) + group_size - 1) / group_size;
}

inline void require_finite(std::span<const float> values) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    Mln::raise(kNotFinite);
  }
}

/// Calls `use` with each `Size` values of each row in turn. A row's last group ends in zeros.
template <std::size_t Size, typename Use>
void for_each_group(std::span<const float> values, const Mln::Sdk::Weight& weight, const Use& use) {
  require_finite(values);
  const auto length = static_cast<std::size_t>(row_length(weight));
  for (std::size_t row = 0; row < values.size(); row += length) {
    for (std::size_t first = 0; first < length; first += Size) {
      std::array<float, Size> group{};
      std::copy_n(&values[row + first], std::min(Size, length - first), group.begin());
      use(std::span<const float>(group));
    }
  }
}

/// The first value of the largest magnitude.
inline float peak_of(std::span<const float> values) {
  return *std::ranges::max_element(values, {}, [](float value) { return std::abs(value); });
}

inline Half finite_half(float value) {
  const auto half = static_cast<Half>(value);
  if (std::isinf(static_cast<float>(half))) Mln::raise(kTooLarge);
  return half;
}

/// The least f16 that reaches `span` in `steps` steps, so that nothing is clipped.
inline Half step_to_reach(float span, float steps) {
  const Half nearest = finite_half(span / steps);
  if (static_cast<float>(nearest) * steps >= span) return nearest;
  const auto next = static_cast<std::uint16_t>(std::bit_cast<std::uint16_t>(nearest) + 1);
  return finite_half(static_cast<float>(std::bit_cast<Half>(next)));
}

/// `value` in steps, which may be 0 in a group of zeros.
inline float in_steps(float value, float step) {
  return step == 0 ? 0 : value / step;
}

inline int nearest_code(float value, int lowest, int highest) {
  return std::clamp(static_cast<int>(std::lrint(value)), lowest, highest);
}

template <typename Value>
void append(Bytes& bytes, const Value& value) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(&value);
  bytes.insert(bytes.end(), first, first + sizeof value);
}

/// Puts the low `Bits` of code `index` into zeroed `bytes`. They come in runs of `Run`: the lowest
/// bits of a run's bytes hold its first `Run` codes, the next bits the next ones, and so on.
template <int Bits, std::size_t Run>
void pack(std::span<std::uint8_t> bytes, std::size_t index, int code) {
  constexpr std::size_t kCodesInRun = Run * 8 / Bits;
  bytes[index / kCodesInRun * Run + index % Run] |= (code & ((1 << Bits) - 1))
                                                    << (index % kCodesInRun / Run * Bits);
}

/// A codec of integers and scales. Vectors, such as biases and norms, are small and sensitive, and
/// stay f32.
class Quantizer : public Mln::Sdk::RowCodec {
 public:
  using Codec::decode;
  using Codec::encode;
  using Codec::supports;

  [[nodiscard]] bool supports(const Mln::Sdk::Weight& weight) const override {
    return weight.shape.size() >= 2;
  }
};

}  // namespace Quantizations
