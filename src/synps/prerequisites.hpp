#pragma once

// What builds need from the machine, looked for as a build with no `[toolchain]` would.

#include <string>
#include <vector>

#include "synps/installation.hpp"

namespace Synps {

struct Prerequisite {
  enum class State {
    Found,
    Missing,
    Unknown,  ///< Only clang could tell, and it is missing.
  };

  std::string name;
  std::string needed_for;  ///< Empty if every build needs it.
  std::string installer;   ///< A command, to which `package` is the last word.
  std::string package;
  State state = State::Unknown;
};

/// Those of every build come first. It starts the tools, and changes nothing.
[[nodiscard]] std::vector<Prerequisite> check_prerequisites(const Installation& installation);

}  // namespace Synps
