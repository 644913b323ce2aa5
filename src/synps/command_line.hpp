#pragma once

// How a command describes its arguments, and how they are read. The commands are in commands/.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "synps/console.hpp"
#include "synps/installation.hpp"

namespace Synps {

struct Option {
  std::string_view name;
  std::string_view value;  ///< Such as `FILE`; empty for a switch.
  std::string_view summary;
};

/// What the user gave a command.
struct Arguments {
  std::string operand;
  std::map<std::string_view, std::string> options;  ///< By name. Only a switch has an empty value.
  std::vector<std::string> passed_on;               ///< The words after `--`.

  [[nodiscard]] bool has(const Option& option) const { return options.contains(option.name); }
  /// Empty if the option is absent.
  [[nodiscard]] std::string text(const Option& option) const;
  /// A whole number from 1 to `limit`, or `otherwise` if the option is absent.
  [[nodiscard]] std::uint64_t count(const Option& option, std::uint64_t otherwise,
                                    std::uint64_t limit) const;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Option> options;
  /// Fails by throwing a Diagnostic.
  void (*run)(const Arguments&, const Installation&, Console&);
  std::string_view operand{};    ///< `<required>`, `[optional]`, or empty.
  std::string_view passes_to{};  ///< The program that gets the words after `--`, if any.
};

/// Reads the `words` after the command's name. Throws Diagnostic E168, E169 or E180.
[[nodiscard]] Arguments read_arguments(const Command& command, std::span<const std::string> words);

/// `--jobs=2` and `-jobs` both give `jobs`, and a word with no dash gives nothing.
[[nodiscard]] std::string_view option_name(std::string_view word);

/// Throws Diagnostic E168.
[[noreturn]] void misuse(const std::string& cause, const std::string& help);

/// Writes a command's result to standard output. Status goes to the Console.
void print_result(std::string_view text);

}  // namespace Synps
