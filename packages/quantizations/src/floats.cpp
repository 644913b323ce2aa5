// `f32`, `f16` and `bf16`: each value alone, rounded to nearest even.

#include <cstring>

#include <mln/sdk/functional/elementwise.hpp>
#include <mln/sdk/functional/source.hpp>
#include <syn/package.hpp>

#include "encoding.hpp"

namespace Quantizations {
namespace {

using namespace Mln::Sdk;
using Mln::DType;

float to_f32(float value) {
  return value;
}

Half to_f16(float value) {
  return std::isfinite(value) ? finite_half(value) : static_cast<Half>(value);
}

std::uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  // Rounding could carry a NaN's payload away, and leave an infinity.
  if (std::isnan(value)) return bits >> 16 | 0x40;
  const std::uint32_t rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  if (std::isfinite(value) && std::isinf(std::bit_cast<float>(rounded << 16))) {
    Mln::raise(kTooLarge);
  }
  return rounded;
}

template <DType Stored, auto to_stored>
class Floats final : public RowCodec {
 public:
  using Codec::decode;
  using Codec::encode;

  Floats() { name = Mln::dtype_name(Stored); }

  [[nodiscard]] Bytes encode(std::span<const float> values) const override {
    Bytes bytes(values.size() * sizeof(to_stored(0)));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto stored = to_stored(values[i]);
      std::memcpy(&bytes[i * sizeof stored], &stored, sizeof stored);
    }
    return bytes;
  }

  Tensor decode(Operations& operations, const Weight& weight, DType dtype) override {
    const Tensor stored = operations.insert<Functional::Const>(weight, false, Stored);
    return operations.insert<Functional::Convert>(stored, dtype);
  }
};

}  // namespace

PUBLISH(f32, Codec::Format(Floats<DType::Float32, to_f32>()));
PUBLISH(f16, Codec::Format(Floats<DType::Float16, to_f16>()));
PUBLISH(bf16, Codec::Format(Floats<DType::BFloat16, to_bf16>()));

}  // namespace Quantizations
