#include <unistd.h>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "base/system_error.hpp"
#include "synps/build.hpp"
#include "synps/command_line.hpp"
#include "synps/errors.hpp"
#include "synps/project.hpp"
#include "synps/worker.hpp"

namespace {

namespace fs = std::filesystem;
using Action = Synps::CommandLine::Action;

constexpr int kFailure = 1;
constexpr int kMisuse = 2;

/// Replaces this process, so that `mln` has the terminal, the signals and the exit status.
[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execv(argv[0], argv.data());
  Mln::raise(Synps::kCannotStart, command[0], Mln::system_error_text());
}

void carry_out(const Synps::CommandLine& line, const Synps::Installation& installation) {
  if (line.action == Action::Print) {
    std::fputs(line.text.c_str(), stdout);
    return;
  }
  const fs::path manifest = Synps::find_manifest(line.project);
  Synps::Console console;
  if (line.action == Action::Clean) return Synps::clean(manifest, console);
  const fs::path artifact = Synps::build(manifest, line.options, installation, console);
  if (line.action == Action::Run) {
    std::vector<std::string> command{installation.mln, "run", artifact};
    command.insert(command.end(), line.run_arguments.begin(), line.run_arguments.end());
    become(std::move(command));
  }
}

int report(const Mln::Diagnostic& failure, int status) {
  std::fprintf(stderr, "%s\n", failure.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  int status = kMisuse;
  try {
    const auto installation = Synps::Installation::locate();
    if (argc == 2 && arguments[0] == Synps::kWorkerCommand) return Synps::run_worker(installation);
    const Synps::CommandLine line = Synps::parse_command_line(arguments);
    status = kFailure;
    carry_out(line, installation);
    return 0;
  } catch (const Mln::Diagnostic& failure) {
    return report(failure, status);
  } catch (const fs::filesystem_error& error) {
    return report(Mln::diagnostic(Synps::kFileSystem, error.path1(), error.code().message()),
                  kFailure);
  } catch (const std::exception& error) {
    return report(Mln::diagnostic(Synps::kUnexpected, error.what()), kFailure);
  }
}
