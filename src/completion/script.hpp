#pragma once

// Shell completion for a program that takes a command and then options, made from its own tables.

#include <string>
#include <string_view>
#include <vector>

namespace Mln::Completion {

// Names and operands are words that no shell needs quoted. A summary is any one line.

struct Option {
  std::string name;  ///< Without its two dashes.
  std::string summary;
  bool takes_value = false;  ///< Completed as a file.
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options{};        ///< Besides `--help`.
  std::vector<std::string> operands{};  ///< If there are none, files are offered.
};

/// It also has `--help` and `--version`.
struct Program {
  std::string name;
  std::vector<Command> commands{};
};

[[nodiscard]] std::vector<std::string> shells();

/// For one of `shells()`, to source or to put into its folder of completions.
[[nodiscard]] std::string script(std::string_view shell, Program program);

}  // namespace Mln::Completion
