#include <mln/sdk/codec.hpp>

namespace Mln::Sdk {
namespace {

constexpr Error kNotOverridden{1020, "the codec `{}` does not override `{}`"};

}  // namespace

std::string Codec::storage_name() const {
  return name;
}

Tensor Codec::decode(Operations& operations, const Weight& weight, const Scheme& /*scheme*/,
                     DType dtype) {
  return decode(operations, weight, dtype);
}

bool Codec::supports(const Weight& /*weight*/) const {
  return true;
}

bool Codec::supports(const Weight& weight, const Scheme& /*scheme*/) const {
  return supports(weight);
}

std::vector<std::uint8_t> Codec::encode(std::span<const float> /*values*/) const {
  raise(kNotOverridden, name, "encode");
}

std::vector<std::uint8_t> Codec::encode(std::span<const float> values,
                                        const Scheme& /*scheme*/) const {
  return encode(values);
}

std::vector<Parameter::Component> Codec::encode(std::span<const float> values,
                                                const Weight& /*weight*/,
                                                const Scheme& scheme) const {
  std::vector<Parameter::Component> components(1);
  components[0].bytes = encode(values, scheme);
  return components;
}

std::vector<float> Codec::decode(std::span<const std::uint8_t> /*bytes*/) const {
  raise(kNotOverridden, name, "decode(std::span<const std::uint8_t>)");
}

std::vector<float> Codec::decode(std::span<const std::uint8_t> bytes,
                                 const Scheme& /*scheme*/) const {
  return decode(bytes);
}

}  // namespace Mln::Sdk
