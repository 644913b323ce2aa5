#pragma once

#include <algorithm>
#include <cstdint>

#include <nlohmann/json.hpp>

namespace Mln::Compiler {

/// Whether `value` is an array of sizes that fit an `int64_t`.
[[nodiscard]] inline bool is_size_list(const nlohmann::json& value) {
  return value.is_array() && std::ranges::all_of(value, [](const nlohmann::json& size) {
           return size.is_number_unsigned() && size.get<std::uint64_t>() <= INT64_MAX;
         });
}

}  // namespace Mln::Compiler
