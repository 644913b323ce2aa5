#include "compiler/weights/element_formats.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "base/half.hpp"

namespace Mln::Compiler {
namespace {

template <typename Stored>
float number_to_float(Stored value) {
  return static_cast<float>(value);
}

float e5m2_to_float(std::uint8_t bits) {
  return f16_to_float(static_cast<std::uint16_t>(bits << 8));
}

float e4m3_to_float(std::uint8_t bits) {
  if ((bits & 0x7F) == 0x7F) return std::numeric_limits<float>::quiet_NaN();
  // The same fields as an f16's, whose exponent bias is greater by 8.
  return f16_to_float(static_cast<std::uint16_t>((bits & 0x80) << 8 | (bits & 0x7F) << 7)) * 256;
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

constexpr std::array kFormats{
    format<double>("F64"),
    format<float>("F32"),
    format<std::uint16_t, f16_to_float>("F16"),
    format<std::uint16_t, bf16_to_float>("BF16"),
    format<std::uint8_t, e5m2_to_float>("F8_E5M2"),
    format<std::uint8_t, e4m3_to_float>("F8_E4M3"),
    format<std::int64_t>("I64"),
    format<std::int32_t>("I32"),
    format<std::int16_t>("I16"),
    format<std::int8_t>("I8"),
    format<std::uint64_t>("U64"),
    format<std::uint32_t>("U32"),
    format<std::uint16_t>("U16"),
    format<std::uint8_t>("U8"),
    format<std::uint8_t>("BOOL"),
};

}  // namespace

const ElementFormat* find_element_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &ElementFormat::name);
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace Mln::Compiler
