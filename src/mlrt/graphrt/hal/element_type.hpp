#pragma once

// IREE's element types: a kind of number in the top byte, and a width in bits in the lowest.

#include <cstdint>
#include <optional>
#include <string>

#include <mln/dtype.hpp>

namespace M::GraphRT::Hal {

[[nodiscard]] std::uint32_t element_type_of(Mln::DType dtype);

/// An integer without a sign, as the compiler makes them, is signed.
[[nodiscard]] std::optional<Mln::DType> dtype_of(std::uint32_t element_type);

[[nodiscard]] std::string element_type_name(std::uint32_t element_type);

/// Whether they are equal, or integers of one width: compiled code does not tell those apart.
[[nodiscard]] bool are_compatible(std::uint32_t element_type, std::uint32_t other);

}  // namespace M::GraphRT::Hal
