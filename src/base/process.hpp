#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace Mln {

/// A program to start, with no shell in between.
struct Command {
  /// The program, found on PATH if it has no slash, then its arguments.
  std::vector<std::string> arguments;
  /// The working folder; empty keeps the caller's.
  std::string directory{};
  /// The file on standard input.
  std::string input = "/dev/null";
  /// If set, gets each line of standard output as it arrives, and `output` has only standard error.
  std::function<void(std::string_view)> on_line{};
  /// If set, standard output goes to this file instead, unchanged.
  std::string output{};
  /// Each `NAME=value` replaces the caller's variable of that name.
  std::vector<std::string> environment{};
};

struct ProcessResult {
  int status = 0;      ///< The exit status, unless a signal ended the process.
  int signal = 0;      ///< That signal, or 0.
  std::string output;  ///< Standard output and standard error.

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }
  /// "exited with status 1" or "was killed by signal 11 (Segmentation fault)".
  [[nodiscard]] std::string ending() const;
  /// `output` without its last line breaks, to quote in a diagnostic.
  [[nodiscard]] std::string trimmed_output() const;
};

/// Runs `command` to its end. Any number of threads may call at once.
///
/// Throws Diagnostic E605 if it cannot be started.
[[nodiscard]] ProcessResult run_process(const Command& command);

/// `text` as one word of a shell's command, for a person to paste or for a tool that uses a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

}  // namespace Mln
