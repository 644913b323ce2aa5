#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "synps/build.hpp"

namespace Synps {

struct CommandLine {
  enum class Action { Build, Run, Clean, Print };

  Action action = Action::Print;
  std::string text;               ///< To print: usage, or the version.
  std::filesystem::path project;  ///< Empty for the nearest manifest.
  BuildOptions options;
  std::vector<std::string> run_arguments;
};

/// `arguments` follow the program's name. Throws Diagnostic E168, E169 or E180.
[[nodiscard]] CommandLine parse_command_line(std::span<const std::string> arguments);

}  // namespace Synps
