#include "compiler/weights/element_formats.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/half.hpp"
#include "compiler/weights/ggml_blocks.hpp"

namespace Mln::Compiler {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

template <typename Stored>
float number_to_float(Stored value) {
  return static_cast<float>(value);
}

float e5m2_to_float(std::uint8_t bits) {
  return f16_to_float(static_cast<std::uint16_t>(bits << 8));
}

float e4m3_to_float(std::uint8_t bits) {
  if ((bits & 0x7F) == 0x7F) return kNaN;
  // The same fields as an f16's, whose exponent bias is greater by 8.
  return f16_to_float(static_cast<std::uint16_t>((bits & 0x80) << 8 | (bits & 0x7F) << 7)) * 256;
}

/// The `FNUZ` formats have no infinities, and their one NaN takes the place of negative zero.
template <int MantissaBits>
float fnuz_to_float(std::uint8_t bits) {
  if (bits == 0x80) return kNaN;
  constexpr int kOne = 1 << MantissaBits;
  constexpr int kBias = 64 >> MantissaBits;
  const int exponent = (bits & 0x7F) >> MantissaBits;
  const auto significand = static_cast<float>(bits % kOne + (exponent == 0 ? 0 : kOne));
  return std::ldexp(bits > 0x80 ? -significand : significand,
                    std::max(exponent, 1) - kBias - MantissaBits);
}

float e8m0_to_float(std::uint8_t bits) {
  return bits == 0xFF ? kNaN : std::ldexp(1.0F, bits - 127);
}

template <typename Stored, float (*to_float)(Stored) = number_to_float<Stored>>
constexpr ElementFormat format(std::string_view name) {
  return {name, sizeof(Stored), [](const std::uint8_t* source, std::span<float> values) {
            for (float& value : values) {
              Stored stored;
              std::memcpy(&stored, source, sizeof stored);
              source += sizeof stored;
              value = to_float(stored);
            }
          }};
}

template <typename Block>
constexpr ElementFormat block_format(std::string_view name) {
  static_assert(Block::kElements <= ElementFormat::kMaxElements);
  return {name, sizeof(Block),
          [](const std::uint8_t* source, std::span<float> values) {
            for (std::size_t first = 0; first < values.size(); first += Block::kElements) {
              Block block;
              std::memcpy(&block, source, sizeof block);
              source += sizeof block;
              block.decode(&values[first]);
            }
          },
          Block::kElements};
}

constexpr std::array kFormats{
    format<double>("F64"),
    format<float>("F32"),
    format<std::uint16_t, f16_to_float>("F16"),
    format<std::uint16_t, bf16_to_float>("BF16"),
    format<std::uint8_t, e5m2_to_float>("F8_E5M2"),
    format<std::uint8_t, e4m3_to_float>("F8_E4M3"),
    format<std::uint8_t, fnuz_to_float<2>>("F8_E5M2FNUZ"),
    format<std::uint8_t, fnuz_to_float<3>>("F8_E4M3FNUZ"),
    format<std::uint8_t, e8m0_to_float>("F8_E8M0"),
    format<std::int64_t>("I64"),
    format<std::int32_t>("I32"),
    format<std::int16_t>("I16"),
    format<std::int8_t>("I8"),
    format<std::uint64_t>("U64"),
    format<std::uint32_t>("U32"),
    format<std::uint16_t>("U16"),
    format<std::uint8_t>("U8"),
    format<std::uint8_t>("BOOL"),
    block_format<Ggml::Q4_0>("Q4_0"),
    block_format<Ggml::Q4_1>("Q4_1"),
    block_format<Ggml::Q5_0>("Q5_0"),
    block_format<Ggml::Q5_1>("Q5_1"),
    block_format<Ggml::Q8_0>("Q8_0"),
    block_format<Ggml::Q4_K>("Q4_K"),
    block_format<Ggml::Q5_K>("Q5_K"),
    block_format<Ggml::Q6_K>("Q6_K"),
};

}  // namespace

const ElementFormat* find_element_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &ElementFormat::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace Mln::Compiler
