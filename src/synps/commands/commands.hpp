#pragma once

// A command reads its arguments and calls the library. To add one, declare it here, list it in
// commands.cpp, and give it an example in examples.hpp.

#include <span>
#include <string>
#include <vector>

#include "synps/build.hpp"
#include "synps/command_line.hpp"

namespace Synps {

/// Does what the `words` after the program's name ask for.
void carry_out(std::span<const std::string> words, const Installation& installation);

[[nodiscard]] Command new_command();
[[nodiscard]] Command init_command();
[[nodiscard]] Command add_command();
[[nodiscard]] Command remove_command();
[[nodiscard]] Command install_command();
[[nodiscard]] Command update_command();
[[nodiscard]] Command graph_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command build_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command test_command();
[[nodiscard]] Command clean_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command completion_command();

[[nodiscard]] std::vector<Command> all_commands();

inline constexpr Option kProjectOption{"project", "FILE",
                                       "The manifest (default: the nearest synps.toml)"};
inline constexpr Option kOfflineOption{"offline", "", "Use only what is already in the caches"};
inline constexpr Option kLockedOption{"locked", "", "Fail rather than change synps.lock"};

/// The options of every command that builds, and what they come to.
[[nodiscard]] std::vector<Option> build_options();
[[nodiscard]] BuildOptions read_build_options(const Arguments& arguments);

}  // namespace Synps
