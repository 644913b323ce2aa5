// CLI11 is of no use here: it cannot take a long option after one dash.

#include "synps/command_line.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "base/system_error.hpp"
#include "synps/errors.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

const Option* find_option(const Command& command, std::string_view word) {
  const auto found = std::ranges::find(command.options, option_name(word), &Option::name);
  return found == command.options.end() ? nullptr : &*found;
}

[[noreturn]] void refuse(const Command& command, const std::string& word) {
  std::vector<std::string> names;
  names.reserve(command.options.size());
  for (const Option& option : command.options) names.push_back(message("--{}", option.name));
  const std::string name = word.substr(0, word.find('='));
  const bool is_option = word.starts_with('-');
  std::string help = is_option && !names.empty() ? suggestion(name, names)
                                                 : message("see `synps help {}`", command.name);
  if (!command.passes_to.empty()) {
    help += message("; the arguments of `{}` go after `--`", command.passes_to);
  }
  if (!is_option) misuse(message("unexpected argument `{}`", word), help);
  Mln::raise(diagnostic(kUnknownOption, command.name, name).with_help(help));
}

/// Takes the value of `option` from `word`, or else from the start of `rest`.
std::string take_value(const Command& command, const Option& option, const std::string& word,
                       std::span<const std::string>& rest) {
  std::string value;
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    if (option.value.empty()) misuse(message("`--{}` takes no value", option.name), "remove it");
    value = word.substr(equals + 1);
  } else if (!option.value.empty() && !rest.empty() && !rest[0].starts_with("--") &&
             find_option(command, rest[0]) == nullptr) {
    value = rest[0];
    rest = rest.subspan(1);
  }
  if (!option.value.empty() && value.empty()) {
    Mln::raise(diagnostic(kMissingValue, message("--{}", option.name))
                   .with_help(message("write `--{} {}`", option.name, option.value)));
  }
  return value;
}

}  // namespace

std::string Arguments::text(const Option& option) const {
  return has(option) ? options.at(option.name) : "";
}

std::uint64_t Arguments::count(const Option& option, std::uint64_t otherwise,
                               std::uint64_t limit) const {
  if (!has(option)) return otherwise;
  const std::string& digits = options.at(option.name);
  const char* end = digits.data() + digits.size();
  std::uint64_t number = 0;
  if (std::from_chars(digits.data(), end, number).ptr != end || number < 1 || number > limit) {
    misuse(message("`--{}` cannot be `{}`", option.name, digits),
           message("give a whole number from 1 to {}", limit));
  }
  return number;
}

Arguments read_arguments(const Command& command, std::span<const std::string> words) {
  Arguments arguments;
  while (!words.empty()) {
    const std::string& word = words[0];
    words = words.subspan(1);
    if (word == "--" && !command.passes_to.empty()) {
      arguments.passed_on.assign(words.begin(), words.end());
      break;
    }
    if (const Option* option = find_option(command, word)) {
      arguments.options[option->name] = take_value(command, *option, word, words);
    } else if (!word.starts_with('-') && !command.operand.empty() && arguments.operand.empty()) {
      arguments.operand = word;
    } else {
      refuse(command, word);
    }
  }
  if (command.operand.starts_with('<') && arguments.operand.empty()) {
    misuse(message("`synps {}` needs {}", command.name, command.operand),
           message("see `synps help {}`", command.name));
  }
  return arguments;
}

std::string_view option_name(std::string_view word) {
  if (!word.starts_with('-')) return {};
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return word.substr(0, word.find('='));
}

void misuse(const std::string& cause, const std::string& help) {
  Mln::raise(diagnostic(kUsage, cause).with_help(help));
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    Mln::raise(kNoOutput, Mln::system_error_text());
  }
}

}  // namespace Synps
