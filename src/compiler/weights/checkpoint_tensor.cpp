#include "compiler/weights/checkpoint_tensor.hpp"

#include <algorithm>
#include <array>

#include "base/checked.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

void read_pattern(const ElementFormat& format, std::span<const std::uint8_t> pattern,
                  std::size_t first, std::span<float> values) {
  std::array<std::uint8_t, 16> bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern[i % pattern.size()];
  std::array<float, 16> period{};
  const std::size_t length = bytes.size() / format.bytes;
  format.decode(bytes.data(), std::span(period).first(length));
  for (float& value : values) value = period[first++ & (length - 1)];
}

}  // namespace

void CheckpointTensor::read(std::int64_t first, std::span<float> values) const {
  const ElementFormat& format = *find_element_format(dtype);
  auto next = static_cast<std::size_t>(first);
  if (repeats != 1) return read_pattern(format, bytes, next, values);
  while (!values.empty()) {
    const std::uint8_t* source = &bytes[next / format.elements * format.bytes];
    const std::size_t skipped = next % format.elements;
    std::size_t count = values.size() / format.elements * format.elements;
    if (skipped == 0 && count != 0) {
      format.decode(source, values.first(count));
    } else {
      std::array<float, ElementFormat::kMaxElements> block;
      format.decode(source, std::span(block).first(format.elements));
      count = std::min(values.size(), format.elements - skipped);
      std::copy_n(&block[skipped], count, values.begin());
    }
    next += count;
    values = values.subspan(count);
  }
}

std::optional<std::uint64_t> stored_size(const std::string& dtype,
                                         std::span<const std::int64_t> shape) {
  const ElementFormat* format = find_element_format(dtype);
  const auto count = element_count(shape);
  if (format == nullptr || !count) return std::nullopt;
  if ((shape.empty() ? 1 : shape.back()) % format->elements != 0) return std::nullopt;
  return checked_multiply(*count / format->elements, format->bytes);
}

}  // namespace Mln::Compiler
