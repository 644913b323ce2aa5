// The list of commands, and `help`, which shows it.

#include "synps/commands/commands.hpp"

#include <algorithm>

#include "synps/commands/examples.hpp"
#include "synps/errors.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

Command find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (names.emplace_back(command.name) == name) return command;
  }
  misuse(message("unknown command `{}`", name),
         name.starts_with('-') ? "options go after the command" : suggestion(name, names));
}

std::string row(std::string left, std::size_t width, std::string_view right) {
  left.resize(std::max(width, left.size() + 1), ' ');
  return message("  {}{}\n", left, right);
}

/// The empty name has those of `synps` as a whole.
std::string examples_of(std::string_view name) {
  return "\n" + Mln::examples_text(kExamples, name) + "\n";
}

std::string overview() {
  std::string text =
      "Builds a project into one .mln file.\n\nUsage: synps <command> [options]\n\nCommands:\n";
  for (const Command& command : all_commands()) {
    text += row(std::string(command.name), 12, command.summary);
  }
  text += "\nOptions:\n" + row("--help", 12, "Show this, or after a command its options") +
          row("--version", 12, "Show the version");
  return text + examples_of("");
}

std::string usage(const Command& command) {
  std::string text = message("{}.\n\nUsage: synps {}", command.summary, command.name);
  if (!command.operand.empty()) text += message(" {}", command.operand);
  if (!command.options.empty()) text += " [options]";
  if (!command.passes_to.empty()) text += message(" [-- <arguments of {}>]", command.passes_to);
  text += command.options.empty() ? "\n" : "\n\nOptions, with one dash or two:\n";
  for (const Option& option : command.options) {
    text += row(message("--{} {}", option.name, option.value), 24, option.summary);
  }
  return text + examples_of(command.name);
}

void run_help(const Arguments& arguments, const Installation&, Console&) {
  print_result(arguments.operand.empty() ? overview() : usage(find_command(arguments.operand)));
}

Mln::DiagnosticAction print_warning(const Diagnostic& warning, void* console) {
  static_cast<Console*>(console)->print(warning.what());
  return Mln::DiagnosticAction::Ignore;
}

bool asks_for_help(std::string_view word) {
  return option_name(word) == "help" || option_name(word) == "h";
}

}  // namespace

std::vector<Command> all_commands() {
  return {
      new_command(),
      init_command(),
      add_command(),
      remove_command(),
      install_command(),
      update_command(),
      graph_command(),
      inspect_command(),
      build_command(),
      run_command(),
      test_command(),
      clean_command(),
      doctor_command(),
      completion_command(),
      {"help", "Show how to use a command", {}, run_help, "[command]"},
  };
}

void carry_out(std::span<const std::string> words, const Installation& installation) {
  if (words.empty()) misuse("`synps` needs a command", "see `synps help`");
  if (asks_for_help(words[0])) return print_result(overview());
  if (option_name(words[0]) == "version") return print_result("synps " SYNPS_VERSION "\n");
  const Command command = find_command(words[0]);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    return print_result(usage(command));
  }
  Console console;
  const Mln::ScopedDiagnosticHandler warnings(print_warning, &console);
  command.run(read_arguments(command, words.subspan(1)), installation, console);
}

}  // namespace Synps
