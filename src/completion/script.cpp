#include "completion/script.hpp"

#include <functional>

#include <mln/message.hpp>

namespace Mln::Completion {
namespace {

template <typename Items, typename WordOf = std::identity>
std::string spaced(const Items& items, WordOf word_of = {}) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : " ") + std::invoke(word_of, item);
  return text;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string zsh_quoted(std::string_view text) {
  return '"' + escaped(text, "\"$`\\") + '"';
}

std::string fish_quoted(std::string_view text) {
  return '\'' + escaped(text, "'\\") + '\'';
}

std::string bash_script(const Program& program) {
  std::string cases;
  for (const Command& command : program.commands) {
    cases += message("      {}) options='{}' operands='{}' ;;\n", command.name,
                     spaced(command.options, [](const Option& each) { return "--" + each.name; }),
                     spaced(command.operands));
  }
  // With no match, `-o default` offers files.
  return "_" + program.name + R"(() {
  local options='' operands=''
  if ((COMP_CWORD == 1)); then
    options='--help --version' operands=')" +
         spaced(program.commands, &Command::name) + R"('
  else
    case ${COMP_WORDS[1]} in
)" + cases +
         R"(    esac
  fi
  [[ $2 != -* ]] || operands=$options
  mapfile -t COMPREPLY < <(compgen -W "$operands" -- "$2")
}
)" + message("complete -o default -F _{} {}\n", program.name, program.name);
}

std::string zsh_option(const Option& option) {
  // The star lets it be given again.
  return zsh_quoted(message("*--{}[{}]{}", option.name, escaped(option.summary, "[]\\"),
                            option.takes_value ? ":value:_files" : ""));
}

std::string zsh_script(const Program& program) {
  std::string names;
  std::string cases;
  for (const Command& command : program.commands) {
    names += message("      {}\n", zsh_quoted(command.name + ":" + command.summary));
    const std::string operands =
        command.operands.empty() ? "_files" : message("({})", spaced(command.operands));
    cases += message("    {}) _arguments {} '*:operand:{}' ;;\n", command.name,
                     spaced(command.options, zsh_option), operands);
  }
  const std::string function = "_" + program.name;
  // Found on `fpath`, the file is itself the function's first call.
  return "#compdef " + program.name + "\n" + function + R"(() {
  if ((CURRENT == 2)); then
    local -a subcommands=(
)" + names +
         R"(    )
    [[ $PREFIX != -* ]] || subcommands=('--help:Show the usage' '--version:Show the version')
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)" + cases +
         "  esac\n}\n" +
         message("if [[ $funcstack[1] == {} ]]; then {}; else compdef {} {}; fi\n", function,
                 function, function, program.name);
}

std::string fish_script(const Program& program) {
  const std::string first = message("complete -c {} -n __fish_use_subcommand", program.name);
  std::string text = message("{} -l help -d 'Show the usage'\n", first) +
                     message("{} -l version -d 'Show the version'\n", first);
  for (const Command& command : program.commands) {
    text += message("{} -f -a {} -d {}\n", first, command.name, fish_quoted(command.summary));
    const std::string after = message("complete -c {} -n 'contains -- {} (commandline -opc)[2]'",
                                      program.name, command.name);
    for (const Option& option : command.options) {
      text += message("{} -l {}{} -d {}\n", after, option.name, option.takes_value ? " -r" : "",
                      fish_quoted(option.summary));
    }
    if (!command.operands.empty()) {
      text += message("{} -f -a '{}'\n", after, spaced(command.operands));
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> shells() {
  return {"bash", "zsh", "fish"};
}

std::string script(std::string_view shell, Program program) {
  for (Command& command : program.commands) command.options.push_back({"help", "Show the usage"});
  if (shell == "zsh") return zsh_script(program);
  return shell == "fish" ? fish_script(program) : bash_script(program);
}

}  // namespace Mln::Completion
