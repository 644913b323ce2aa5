#pragma once

#include <string>

#include <gmock/gmock.h>

#include <mln/error.hpp>

namespace Testing {

/// For `EXPECT_THAT(function, Raises("E606", "words"))`: the report must contain `words`.
inline auto Raises(const std::string& code, const std::string& words = "") {
  using namespace ::testing;
  return ThrowsMessage<Mln::Diagnostic>(AllOf(HasSubstr("[" + code + "]"), HasSubstr(words)));
}

}  // namespace Testing
