#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <mln/dtype.hpp>

namespace Mln::Cases {

/// An output that a test case expects.
struct Expectation {
  std::string bytes;
  /// The type of the elements in `bytes`. Without one they are text, and the tolerances apply to
  /// the numbers written in it.
  std::optional<DType> dtype;
  double absolute_tolerance = 0;
  double relative_tolerance = 0;
  bool is_start = false;  ///< Whether the output may go on after `bytes`.
};

/// The first way in which `output` misses `expected`, in words; empty if it does not.
[[nodiscard]] std::string difference(std::string_view output, const Expectation& expected);

/// The element at `bytes`, exactly. `dtype` takes whole bytes.
[[nodiscard]] long double decode_element(const char* bytes, DType dtype);

/// The part of `text` around `offset`, in quotes.
[[nodiscard]] std::string quoted_excerpt(std::string_view text, std::size_t offset = 0);

}  // namespace Mln::Cases
