#include <mln/dtype.hpp>

#include <array>

namespace Mln {
namespace {

struct Traits {
  std::string_view name;
  std::size_t bits;
};

// In the order of DType.
constexpr std::array<Traits, 13> kTraits{{{"f32", 32},
                                          {"f16", 16},
                                          {"bf16", 16},
                                          {"i32", 32},
                                          {"i16", 16},
                                          {"i8", 8},
                                          {"i4", 4},
                                          {"u64", 64},
                                          {"u32", 32},
                                          {"u8", 8},
                                          {"u4", 4},
                                          {"i64", 64},
                                          {"bool", 8}}};

}  // namespace

std::string_view dtype_name(DType dtype) {
  return kTraits[static_cast<std::size_t>(dtype)].name;
}

std::optional<DType> parse_dtype(std::string_view name) {
  for (std::size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

std::size_t bit_width(DType dtype) {
  return kTraits[static_cast<std::size_t>(dtype)].bits;
}

bool is_floating_point(DType dtype) {
  return dtype == DType::Float32 || dtype == DType::Float16 || dtype == DType::BFloat16;
}

}  // namespace Mln
