#pragma once

// GGML's quantized blocks, as they lie in a GGUF file. Scales and minimums are f16. Each `decode`
// writes `kElements` floats, and multiplies in GGML's order so that it gives the same bits.

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/half.hpp"

namespace Mln::Compiler::Ggml {

template <std::size_t N>
using Bytes = std::array<std::uint8_t, N>;

/// The `i`th value of `Bits` bits. Bytes come in runs of `Run`: the lowest bits of a run's bytes
/// hold the first `Run` values, the next bits the next ones, and so on.
template <int Bits, std::size_t Run, std::size_t N>
int unpack(const Bytes<N>& bytes, std::size_t i) {
  constexpr std::size_t kValuesInRun = Run * 8 / Bits;
  return bytes[i / kValuesInRun * Run + i % Run] >> (i % kValuesInRun / Run * Bits) &
         ((1 << Bits) - 1);
}

template <std::size_t Count, typename Value>
void fill(float* values, std::size_t first, const Value& value) {
  for (std::size_t i = first; i < first + Count; ++i) values[i] = value(i);
}

struct Codes4 {
  Bytes<16> low;
  [[nodiscard]] int at(std::size_t i) const { return unpack<4, 16>(low, i); }
};

struct Codes5 {
  Bytes<4> high;
  Bytes<16> low;
  [[nodiscard]] int at(std::size_t i) const {
    return unpack<4, 16>(low, i) | unpack<1, 1>(high, i) << 4;
  }
};

struct Codes8 {
  std::array<std::int8_t, 32> codes;
  [[nodiscard]] int at(std::size_t i) const { return codes[i]; }
};

template <typename Codes, int Zero>
struct Symmetric {
  static constexpr std::size_t kElements = 32;
  std::uint16_t scale;
  Codes codes;

  void decode(float* values) const {
    const float step = f16_to_float(scale);
    fill<kElements>(values, 0, [&](std::size_t i) { return step * (codes.at(i) - Zero); });
  }
};

template <typename Codes>
struct Affine {
  static constexpr std::size_t kElements = 32;
  std::uint16_t scale;
  std::uint16_t minimum;
  Codes codes;

  void decode(float* values) const {
    const float step = f16_to_float(scale);
    const float lowest = f16_to_float(minimum);
    fill<kElements>(values, 0, [&](std::size_t i) { return step * codes.at(i) + lowest; });
  }
};

struct SuperCodes4 {
  Bytes<128> low;
  [[nodiscard]] int at(std::size_t i) const { return unpack<4, 32>(low, i); }
};

struct SuperCodes5 {
  Bytes<32> high;
  Bytes<128> low;
  [[nodiscard]] int at(std::size_t i) const {
    return unpack<4, 32>(low, i) | unpack<1, 32>(high, i) << 4;
  }
};

/// Eight groups of 32, each with 6-bit multiples of `scale` and of `offset`.
template <typename Codes>
struct AffineSuperblock {
  static constexpr std::size_t kElements = 256;
  std::uint16_t scale;
  std::uint16_t offset;
  /// A byte's low 6 bits are for one of the first four groups. Its top 2 bits and a nibble of
  /// `rest` are for one of the last four.
  Bytes<4> scales, offsets, rest;
  Codes codes;

  void decode(float* values) const {
    const float scale_unit = f16_to_float(scale);
    const float offset_unit = f16_to_float(offset);
    for (std::size_t group = 0; group < 8; ++group) {
      const auto multiple = [&](const Bytes<4>& first, int nibble_shift) {
        if (group < 4) return first[group] & 63;
        return first[group - 4] >> 6 << 4 | (rest[group - 4] >> nibble_shift & 15);
      };
      const float step = scale_unit * multiple(scales, 0);
      const float shift = offset_unit * multiple(offsets, 4);
      fill<32>(values, group * 32, [&](std::size_t i) { return step * codes.at(i) - shift; });
    }
  }
};

/// Sixteen groups of 16, each with a signed multiple of `scale`.
struct Q6_K {
  static constexpr std::size_t kElements = 256;
  Bytes<128> low;
  Bytes<64> high;
  std::array<std::int8_t, 16> scales;
  std::uint16_t scale;

  void decode(float* values) const {
    const float unit = f16_to_float(scale);
    for (std::size_t group = 0; group < 16; ++group) {
      const float step = unit * scales[group];
      fill<16>(values, group * 16, [&](std::size_t i) {
        return step * ((unpack<4, 64>(low, i) | unpack<2, 32>(high, i) << 4) - 32);
      });
    }
  }
};

using Q4_0 = Symmetric<Codes4, 8>;
using Q5_0 = Symmetric<Codes5, 16>;
using Q8_0 = Symmetric<Codes8, 0>;
using Q4_1 = Affine<Codes4>;
using Q5_1 = Affine<Codes5>;
using Q4_K = AffineSuperblock<SuperCodes4>;
using Q5_K = AffineSuperblock<SuperCodes5>;

static_assert(sizeof(Q4_0) == 18 && sizeof(Q5_0) == 22 && sizeof(Q8_0) == 34);
static_assert(sizeof(Q4_1) == 20 && sizeof(Q5_1) == 24);
static_assert(sizeof(Q4_K) == 144 && sizeof(Q5_K) == 176 && sizeof(Q6_K) == 210);

}  // namespace Mln::Compiler::Ggml
