#pragma once

// Lists of names, for diagnostics.

#include <cstddef>
#include <functional>
#include <string>

namespace Mln {

/// "`a`, `b`" or "none", from `name_of` each item, and cut short if there are many.
template <typename Items, typename NameOf = std::identity>
[[nodiscard]] std::string list_names(const Items& items, NameOf name_of = {}) {
  constexpr std::size_t kMostShown = 32;
  std::string text;
  std::size_t count = 0;
  for (const auto& item : items) {
    if (++count > kMostShown) return text + ", ...";
    text += (text.empty() ? "`" : ", `") + std::string(std::invoke(name_of, item)) + "`";
  }
  return text.empty() ? "none" : text;
}

}  // namespace Mln
