#pragma once

#include <span>
#include <string>
#include <string_view>

namespace Mln {

struct HelpExample {
  std::string_view command;
  std::string_view line;
};

/// The end of the help of `command`, without a last line break.
[[nodiscard]] inline std::string examples_text(std::span<const HelpExample> examples,
                                               std::string_view command) {
  std::string text = "Examples:";
  for (const HelpExample& example : examples) {
    if (example.command == command) text.append("\n  $ ").append(example.line);
  }
  return text;
}

}  // namespace Mln
