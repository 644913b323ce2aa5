#pragma once

// The files of test cases, which docs/testing.md describes.

#include <filesystem>
#include <vector>

#include "cases/test_case.hpp"
#include "synps/manifest/place.hpp"

namespace Synps {

struct WrittenCase {
  Mln::Cases::TestCase test;
  Place place;            ///< Of the expectation.
  bool is_packed = true;  ///< Into an artifact that carries cases.
};

/// The cases of the `*.toml` files below `folder`, whose names are shown relative to `project`.
[[nodiscard]] std::vector<WrittenCase> read_cases(const std::filesystem::path& folder,
                                                  const std::filesystem::path& project);

}  // namespace Synps
