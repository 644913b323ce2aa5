#pragma once

// Where a graph's code is written, so that an error can name the line.

#include <source_location>
#include <type_traits>
#include <utility>

namespace Mln::Sdk {

/// As a last parameter `Source where = {}`, the line of the call.
struct Source {
  Source(std::source_location at = std::source_location::current())
      : file(at.file_name()), line(at.line()) {}

  const char* file;
  unsigned line;
};

/// An argument with the line of the call, for operators and variadic functions, which can have no
/// last parameter.
template <typename T>
struct Located {
  template <typename From>
    requires std::is_convertible_v<From, T>
  Located(From&& argument, Source at = {}) : value(std::forward<From>(argument)), where(at) {}

  T value;
  Source where;
};

}  // namespace Mln::Sdk
