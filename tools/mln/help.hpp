#pragma once

// `--version`, the examples and `completion`. A header, since CLI11 is slow to compile twice.

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "base/help_examples.hpp"
#include "completion/script.hpp"
#include "io.hpp"

namespace Mln::Tool {

inline constexpr auto kExamples = std::to_array<HelpExample>({
    {"mln", R"(mln run app.mln --input "Why is the sky blue?")"},
    {"mln", "mln inspect app.mln"},
    {"run", "mln run app.mln --input Hello --threads 2"},
    {"run", "mln run app.mln --file photo.jpg --timeout 10"},
    {"bench", "mln bench app.mln --input Hello --calls 10 --profile"},
    {"inspect", "mln inspect app.mln --json"},
    {"test", "mln test app.mln --backend local-sync"},
    {"keygen", "mln keygen release"},
    {"sign", "mln sign app.mln --key release.key"},
    {"verify", "mln verify app.mln --key release.pub"},
    {"devices", "mln devices"},
    {"completion", "source <(mln completion bash)"},
    {"completion", "mln completion fish > mln.fish"},
});

inline void add_examples(CLI::App& command) {
  command.footer(examples_text(kExamples, command.get_name()));
}

inline Completion::Command to_complete(const CLI::App& command) {
  Completion::Command described{command.get_name(), command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    for (const std::string& name : option->get_lnames()) {
      described.options.push_back(
          {name, option->get_description(), option->get_items_expected_max() > 0});
    }
  }
  if (described.name == "completion") described.operands = Completion::shells();
  return described;
}

inline void print_completion(const CLI::App& app, const std::string& shell) {
  Completion::Program program{app.get_name()};
  for (const CLI::App* command : app.get_subcommands({})) {
    program.commands.push_back(to_complete(*command));
  }
  print(Completion::script(shell, program));
}

/// Says so if `word` is neither a command nor an option. CLI11 would not name it.
inline bool check_command(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::count(names, word) != 0) return true;
  std::fprintf(stderr, "%sRun with --help for the commands.\n",
               printable_line(message("`{}` is not a command", word)).c_str());
  return false;
}

/// Call it once every other command is there.
inline void add_help(CLI::App& app) {
  app.set_version_flag("--version", "mln " MLN_VERSION, "Print the version and exit");

  CLI::App* completion =
      app.add_subcommand("completion", "Print the completion script for bash, zsh or fish");
  const CLI::Option* shell =
      completion->add_option("shell")->required()->check(CLI::IsMember(Completion::shells()));
  completion->callback([&app, shell] { print_completion(app, shell->as<std::string>()); });

  add_examples(app);
  for (CLI::App* command : app.get_subcommands({})) add_examples(*command);
}

}  // namespace Mln::Tool
