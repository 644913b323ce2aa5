#include "cases/comparison.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/half.hpp"
#include "base/toml/value.hpp"

namespace Mln::Cases {
namespace {

/// Bytes shown on each side of a difference.
constexpr std::size_t kContext = 40;

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// As `numpy.isclose` with `equal_nan`.
bool is_close(long double got, long double wanted, const Expectation& expected) {
  if (!std::isfinite(got) || !std::isfinite(wanted)) {
    return got == wanted || (std::isnan(got) && std::isnan(wanted));
  }
  return std::abs(got - wanted) <=
         expected.absolute_tolerance + expected.relative_tolerance * std::abs(wanted);
}

std::string element_text(long double number, DType dtype) {
  std::array<char, 64> digits{};
  char* first = digits.data();
  char* last = first + digits.size();
  return {first, is_floating_point(dtype)
                     ? std::to_chars(first, last, static_cast<float>(number)).ptr
                     : std::to_chars(first, last, number, std::chars_format::fixed).ptr};
}

std::string tensor_difference(std::string_view output, const Expectation& expected) {
  const DType dtype = *expected.dtype;
  const std::size_t size = bit_width(dtype) / 8;
  if (expected.is_start) output = output.substr(0, expected.bytes.size());
  if (output.size() != expected.bytes.size()) {
    return message("the output has {} bytes, not the {} of {} `{}`", output.size(),
                   expected.bytes.size(), expected.bytes.size() / size, dtype);
  }
  for (std::size_t offset = 0; offset < output.size(); offset += size) {
    const long double got = decode_element(&output[offset], dtype);
    const long double wanted = decode_element(&expected.bytes[offset], dtype);
    if (is_close(got, wanted, expected)) continue;
    return message("element {} is {}, not {}", offset / size, element_text(got, dtype),
                   element_text(wanted, dtype));
  }
  return {};
}

/// The length of the decimal number that starts `text`, or 0. Words such as `info` are none.
std::size_t read_number(std::string_view text, long double& number) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits[0] < '0' || digits[0] > '9') return 0;
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  number = value;
  return failure == std::errc{} ? end - text.data() : 0;
}

std::string text_difference(std::string_view output, const Expectation& expected) {
  const std::string_view wanted = expected.bytes;
  const bool is_tolerant = expected.absolute_tolerance > 0 || expected.relative_tolerance > 0;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < output.size() && j < wanted.size()) {
    long double left = 0;
    long double right = 0;
    const std::size_t left_length = is_tolerant ? read_number(output.substr(i), left) : 0;
    const std::size_t right_length = is_tolerant ? read_number(wanted.substr(j), right) : 0;
    const bool are_numbers = left_length != 0 && right_length != 0;
    if (are_numbers ? !is_close(left, right, expected) : output[i] != wanted[j]) break;
    i += are_numbers ? left_length : 1;
    j += are_numbers ? right_length : 1;
  }
  if ((i == output.size() || expected.is_start) && j == wanted.size()) return {};
  return message("the output differs from byte {} on: it is {}, not {}", i,
                 quoted_excerpt(output, i), quoted_excerpt(wanted, j));
}

}  // namespace

std::string difference(std::string_view output, const Expectation& expected) {
  return expected.dtype ? tensor_difference(output, expected) : text_difference(output, expected);
}

long double decode_element(const char* bytes, DType dtype) {
  switch (dtype) {
    case DType::Float32:
      return load<float>(bytes);
    case DType::Float16:
      return f16_to_float(load<std::uint16_t>(bytes));
    case DType::BFloat16:
      return bf16_to_float(load<std::uint16_t>(bytes));
    case DType::Int64:
      return load<std::int64_t>(bytes);
    case DType::Int32:
      return load<std::int32_t>(bytes);
    case DType::Int16:
      return load<std::int16_t>(bytes);
    case DType::Int8:
      return load<std::int8_t>(bytes);
    case DType::UInt64:
      return load<std::uint64_t>(bytes);
    case DType::UInt32:
      return load<std::uint32_t>(bytes);
    default:
      return load<std::uint8_t>(bytes);
  }
}

std::string quoted_excerpt(std::string_view text, std::size_t offset) {
  const auto character_start = [&](std::size_t position) {
    while (position > 0 && position < text.size() && (text[position] & 0xC0) == 0x80) --position;
    return std::min(position, text.size());
  };
  const std::size_t begin = character_start(offset - std::min(offset, kContext));
  const std::size_t end = character_start(begin + 2 * kContext);
  return (begin > 0 ? "..." : "") + Toml::toml_string(text.substr(begin, end - begin)) +
         (end < text.size() ? "..." : "");
}

}  // namespace Mln::Cases
