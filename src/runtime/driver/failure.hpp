#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <new>
#include <optional>
#include <string>

namespace Mln {

/// Runs `succeeds(error, capacity)`, a call into an external driver, and returns why it failed, if
/// it did. No exception should leave a driver, and only `std::bad_alloc` gets past this.
template <typename Call>
[[nodiscard]] std::optional<std::string> failure_of(const Call& succeeds) {
  std::array<char, 1024> error{};
  try {
    if (succeeds(error.data(), error.size() - 1)) return std::nullopt;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    return failure.what();
  } catch (...) {
    return "it threw an exception";
  }
  return error.front() != '\0' ? error.data() : "it gives no reason";
}

}  // namespace Mln
