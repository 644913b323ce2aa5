#pragma once

// Test cases as the section `cases` of an artifact holds them. docs/formats.md has the layout.

#include <cstdint>
#include <span>
#include <vector>

#include "cases/test_case.hpp"

namespace Mln::Cases {

[[nodiscard]] std::vector<std::uint8_t> encode_cases(const std::vector<TestCase>& cases);

/// Safe on any bytes. Throws Diagnostic E3603 if they are damaged, and E3604 if they are newer.
[[nodiscard]] std::vector<TestCase> decode_cases(std::span<const std::uint8_t> bytes);

}  // namespace Mln::Cases
