// `completion`.

#include <algorithm>

#include "completion/script.hpp"
#include "synps/commands/commands.hpp"
#include "synps/errors.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace Completion = Mln::Completion;

Completion::Command to_complete(const Command& command) {
  Completion::Command described{std::string(command.name), std::string(command.summary)};
  for (const Option& option : command.options) {
    described.options.push_back(
        {std::string(option.name), std::string(option.summary), !option.value.empty()});
  }
  if (command.name == "completion") described.operands = Completion::shells();
  if (command.name == "help") {
    for (const Command& other : all_commands()) described.operands.emplace_back(other.name);
  }
  return described;
}

void run_completion(const Arguments& arguments, const Installation&, Console&) {
  const std::string& shell = arguments.operand;
  if (std::ranges::count(Completion::shells(), shell) == 0) {
    misuse(message("there is no completion for the shell `{}`", shell),
           suggestion(shell, Completion::shells()));
  }
  Completion::Program program{"synps"};
  for (const Command& command : all_commands()) program.commands.push_back(to_complete(command));
  print_result(Completion::script(shell, program));
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the completion script for bash, zsh or fish",
          {},
          run_completion,
          "<shell>"};
}

}  // namespace Synps
