#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace Mln {

/// The system's words for an error number, by default the last one of this thread.
[[nodiscard]] inline std::string system_error_text(int number = errno) {
  return std::generic_category().message(number);
}

}  // namespace Mln
