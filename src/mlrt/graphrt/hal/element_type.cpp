#include "mlrt/graphrt/hal/element_type.hpp"

#include <algorithm>
#include <utility>

#include <mln/message.hpp>

namespace M::GraphRT::Hal {
namespace {

using Mln::DType;

constexpr std::uint32_t kSignless = 0x10 << 24;
constexpr std::uint32_t kSigned = 0x11 << 24;
constexpr std::uint32_t kUnsigned = 0x12 << 24;
constexpr std::uint32_t kBoolean = 0x13 << 24;
constexpr std::uint32_t kFloat = 0x21 << 24;
constexpr std::uint32_t kBrainFloat = 0x22 << 24;
constexpr std::uint32_t kWidthMask = 0xFF;

using Entry = std::pair<DType, std::uint32_t>;
constexpr Entry kTypes[] = {
    {DType::Float32, kFloat | 32},       {DType::Float16, kFloat | 16},
    {DType::BFloat16, kBrainFloat | 16}, {DType::Bool, kBoolean | 8},
    {DType::Int64, kSignless | 64},      {DType::Int32, kSignless | 32},
    {DType::Int16, kSignless | 16},      {DType::Int8, kSignless | 8},
    {DType::Int4, kSignless | 4},        {DType::UInt64, kUnsigned | 64},
    {DType::UInt32, kUnsigned | 32},     {DType::UInt8, kUnsigned | 8},
    {DType::UInt4, kUnsigned | 4},
};

std::uint32_t kind_of(std::uint32_t element_type) {
  return element_type & ~kWidthMask;
}

std::uint32_t without_sign(std::uint32_t element_type) {
  const bool is_integer = kind_of(element_type) >= kSignless && kind_of(element_type) <= kBoolean;
  return is_integer ? kSignless | (element_type & kWidthMask) : element_type;
}

}  // namespace

std::uint32_t element_type_of(DType dtype) {
  return std::ranges::find(kTypes, dtype, &Entry::first)->second;
}

std::optional<DType> dtype_of(std::uint32_t element_type) {
  if (kind_of(element_type) == kSigned) element_type = without_sign(element_type);
  const Entry* found = std::ranges::find(kTypes, element_type, &Entry::second);
  if (found == std::end(kTypes)) return std::nullopt;
  return found->first;
}

std::string element_type_name(std::uint32_t element_type) {
  if (const auto dtype = dtype_of(element_type)) return std::string(Mln::dtype_name(*dtype));
  const std::uint32_t kind = kind_of(element_type);
  const char* prefix = kind == kFloat ? "f" : kind == kUnsigned ? "u" : "opaque";
  return Mln::message("{}{}", prefix, element_type & kWidthMask);
}

bool are_compatible(std::uint32_t element_type, std::uint32_t other) {
  return without_sign(element_type) == without_sign(other);
}

}  // namespace M::GraphRT::Hal
