// CLI11 is of no use here: it cannot take a long option after one dash.

#include "synps/command_line.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <asyncrt/thread_pool.hpp>

#include "synps/errors.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

using Action = CommandLine::Action;

constexpr std::size_t kMaxDefaultJobs = 8;
constexpr std::uint64_t kMaxJobs = 1024;
constexpr std::uint64_t kMaxWeightMemoryMib = 1 << 30;

struct Command {
  std::string_view name;
  Action action;
  std::string_view operands;
  std::string_view summary;
};

constexpr std::array kCommands{
    Command{"build", Action::Build, "", "Write build/<name>.mln"},
    Command{"run", Action::Run, " [-- <arguments of mln run>]", "Build, then start `mln run`"},
    Command{"clean", Action::Clean, "", "Delete build/"},
    Command{"help", Action::Print, " [command]", "Show how to use a command"},
};
constexpr std::array<std::string_view, 9> kPlannedCommands{
    "new", "init", "add", "remove", "install", "update", "graph", "inspect", "test"};

struct Option {
  std::string_view name;
  std::string_view value;  ///< Empty for a switch.
  std::string_view summary;
};

constexpr std::array kOptions{
    Option{"project", "FILE", "The manifest (default: the nearest synps.toml)"},
    Option{"release", "", "Optimize, and generate code for every CPU level"},
    Option{"jobs", "N", "Steps that run at once (default: the cores, up to 8)"},
    Option{"offline", "", "Use only models that are already in the cache"},
    Option{"weight-memory-mib", "N", "Memory for converting weights (default: 2048)"},
};

std::span<const Option> options_of(const Command& command) {
  if (command.action == Action::Print) return {};
  return std::span(kOptions).first(command.action == Action::Clean ? 1 : kOptions.size());
}

std::string row(std::string left, std::size_t width, std::string_view right) {
  left.resize(width, ' ');
  return message("  {}{}\n", left, right);
}

std::string overview() {
  std::string text =
      "Builds a project into one .mln file.\n\nUsage: synps <command> [options]\n\nCommands:\n";
  for (const Command& command : kCommands)
    text += row(std::string(command.name), 8, command.summary);
  return text;
}

std::string usage(const Command& command) {
  const bool has_options = !options_of(command).empty();
  std::string text = message("{}.\n\nUsage: synps {}{}{}\n", command.summary, command.name,
                             has_options ? " [options]" : "", command.operands);
  if (has_options) text += "\nOptions, with one dash or two:\n";
  for (const Option& option : options_of(command)) {
    text += row(message("--{} {}", option.name, option.value), 24, option.summary);
  }
  return text;
}

[[noreturn]] void misuse(const std::string& cause, const std::string& help) {
  Mln::raise(diagnostic(kUsage, cause).with_help(help));
}

const Command& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : kCommands) {
    if (names.emplace_back(command.name) == name) return command;
  }
  if (std::ranges::count(kPlannedCommands, name) != 0) {
    misuse(message("`synps {}` is not supported yet", name), "see `synps help`");
  }
  misuse(message("unknown command `{}`", name), suggestion(name, names));
}

/// `--jobs=2` and `-jobs` both give `jobs`, and a word with no dash gives nothing.
std::string_view option_name(std::string_view word) {
  if (!word.starts_with('-')) return {};
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return word.substr(0, word.find('='));
}

bool asks_for_help(std::string_view word) {
  return option_name(word) == "help" || option_name(word) == "h";
}

const Option& find_option(const Command& command, const std::string& word) {
  std::vector<std::string> names;
  for (const Option& option : options_of(command)) {
    if (option.name == option_name(word)) return option;
    names.push_back(message("--{}", option.name));
  }
  const std::string help =
      command.action == Action::Run ? "; the arguments of `mln run` go after `--`" : "";
  if (!word.starts_with('-')) {
    misuse(message("unexpected argument `{}`", word),
           message("see `synps help {}`{}", command.name, help));
  }
  if (option_name(word) == "locked") misuse("`--locked` is not supported yet", "remove it");
  const std::string name = word.substr(0, word.find('='));
  Mln::raise(
      diagnostic(kUnknownOption, command.name, name).with_help(suggestion(name, names) + help));
}

std::uint64_t read_count(const Option& option, const std::string& text, std::uint64_t limit) {
  std::uint64_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > limit) {
    misuse(message("`--{}` cannot be `{}`", option.name, text),
           message("give a whole number from 1 to {}", limit));
  }
  return count;
}

void apply(const Option& option, const std::string& value, CommandLine& line) {
  if (option.name == "project") line.project = value;
  if (option.name == "release") line.options.release = true;
  if (option.name == "offline") line.options.offline = true;
  if (option.name == "jobs") line.options.jobs = read_count(option, value, kMaxJobs);
  if (option.name == "weight-memory-mib") {
    line.options.weight_memory_mib = read_count(option, value, kMaxWeightMemoryMib);
  }
}

}  // namespace

CommandLine parse_command_line(std::span<const std::string> arguments) {
  if (arguments.empty()) misuse("`synps` needs a command", "see `synps help`");
  if (asks_for_help(arguments[0])) return {.text = overview()};
  if (option_name(arguments[0]) == "version") return {.text = "synps " SYNPS_VERSION "\n"};
  const Command& command = find_command(arguments[0]);
  if (command.action == Action::Print) {
    const bool is_general = arguments.size() == 1 || asks_for_help(arguments[1]);
    return {.text = is_general ? overview() : usage(find_command(arguments[1]))};
  }

  CommandLine line{.action = command.action};
  line.options.jobs = std::min(M::available_concurrency(), kMaxDefaultJobs);
  for (auto word = arguments.begin() + 1; word != arguments.end(); ++word) {
    if (*word == "--" && command.action == Action::Run) {
      line.run_arguments.assign(word + 1, arguments.end());
      break;
    }
    if (asks_for_help(*word)) return {.text = usage(command)};
    const Option& option = find_option(command, *word);
    std::string value;
    if (const std::size_t equals = word->find('='); equals != std::string::npos) {
      if (option.value.empty()) misuse(message("`--{}` takes no value", option.name), "remove it");
      value = word->substr(equals + 1);
    } else if (!option.value.empty() && word + 1 != arguments.end() && !word[1].starts_with("--")) {
      value = *++word;
    }
    if (!option.value.empty() && value.empty()) {
      Mln::raise(kMissingValue, message("--{}", option.name));
    }
    apply(option, value, line);
  }
  return line;
}

}  // namespace Synps
