#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "synps/commands/commands.hpp"
#include "synps/errors.hpp"
#include "synps/worker.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kMisuse = 2;

int report(const Mln::Diagnostic& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  for (const Mln::Error& misuse : {Synps::kUsage, Synps::kMissingValue, Synps::kUnknownOption}) {
    if (failure.domain() == misuse.domain && failure.number() == misuse.code) return kMisuse;
  }
  return kFailure;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  // A write past `ulimit -f` then fails like one to a full disk, and gets a diagnostic.
  std::signal(SIGXFSZ, [](int) {});
  try {
    const auto installation = Synps::Installation::locate();
    if (argc == 2 && arguments[0] == Synps::kWorkerCommand) return Synps::run_worker(installation);
    Synps::carry_out(arguments, installation);
    return 0;
  } catch (const Mln::Diagnostic& failure) {
    return report(failure);
  } catch (const std::filesystem::filesystem_error& error) {
    return report(Mln::diagnostic(Synps::kFileSystem, error.path1(), error.code().message()));
  } catch (const std::exception& error) {
    return report(Mln::diagnostic(Synps::kUnexpected, error.what()));
  }
}
