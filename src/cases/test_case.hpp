#pragma once

// What `synps test` and `mln test` run. docs/testing.md describes the files that it comes from.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/comparison.hpp"

namespace Mln::Cases {

struct TestCase {
  /// Artifacts store these numbers.
  enum class Expects { Output = 0, Part = 1, Failure = 2 };

  std::string title;  ///< Its file and its name.
  std::string entry;  ///< Empty for the default entrypoint.
  std::string input;
  /// The `.npy` files that a graph gets in place of `input`, and which of its results is judged.
  std::optional<std::vector<std::string>> tensors;
  std::size_t result = 0;
  Expects expects = Expects::Output;
  Expectation expectation;

  [[nodiscard]] bool matches(std::string_view filter) const {
    return title.find(filter) != std::string::npos;
  }
};

/// How the call of a case has ended.
struct Outcome {
  /// The text of its diagnostic, if it failed.
  std::optional<std::string> failure{};
  /// All that it emitted, or the elements of the result that is judged.
  std::string output{};
  /// Of that result. Empty if the graph has none of its number.
  std::optional<DType> dtype{};
};

/// Why `test` has failed; empty if it has passed.
[[nodiscard]] std::string judge(const TestCase& test, const Outcome& outcome);

}  // namespace Mln::Cases
