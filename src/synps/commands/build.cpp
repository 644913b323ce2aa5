// `build`, `run` and `clean`.

#include <unistd.h>

#include <algorithm>

#include <asyncrt/thread_pool.hpp>

#include "base/system_error.hpp"
#include "synps/commands/commands.hpp"
#include "synps/errors.hpp"
#include "synps/project.hpp"

namespace Synps {
namespace {

constexpr std::size_t kMaxDefaultJobs = 8;
constexpr std::uint64_t kMaxJobs = 1024;
constexpr std::uint64_t kMaxWeightMemoryMib = 1 << 30;

constexpr Option kRelease{"release", "", "Optimize, and generate code for every CPU level"};
constexpr Option kExplain{"explain", "", "Say why each step runs"};
constexpr Option kJobs{"jobs", "N", "Steps that run at once (default: the cores, up to 8)"};
constexpr Option kWeightMemory{"weight-memory-mib", "N",
                               "Memory for converting weights (default: 2048)"};

std::filesystem::path build_artifact(const Arguments& arguments, const Installation& installation,
                                     Console& console) {
  const BuildOptions options = read_build_options(arguments);
  return build(find_manifest(arguments.text(kProjectOption)), options, installation, console);
}

void run_build(const Arguments& arguments, const Installation& installation, Console& console) {
  build_artifact(arguments, installation, console);
}

/// Replaces this process, so that `mln` has the terminal, the signals and the exit status.
void run_artifact(const Arguments& arguments, const Installation& installation, Console& console) {
  std::vector<std::string> words{installation.mln, "run",
                                 build_artifact(arguments, installation, console)};
  words.insert(words.end(), arguments.passed_on.begin(), arguments.passed_on.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execv(argv[0], argv.data());
  Mln::raise(kCannotStart, words[0], Mln::system_error_text());
}

void run_clean(const Arguments& arguments, const Installation&, Console& console) {
  clean(find_manifest(arguments.text(kProjectOption)), console);
}

}  // namespace

std::vector<Option> build_options() {
  return {kProjectOption, kRelease, kExplain, kJobs, kLockedOption, kOfflineOption, kWeightMemory};
}

BuildOptions read_build_options(const Arguments& arguments) {
  BuildOptions options;
  options.release = arguments.has(kRelease);
  options.explain = arguments.has(kExplain);
  options.offline = arguments.has(kOfflineOption);
  options.locked = arguments.has(kLockedOption);
  options.jobs =
      arguments.count(kJobs, std::min(M::available_concurrency(), kMaxDefaultJobs), kMaxJobs);
  options.weight_memory_mib =
      arguments.count(kWeightMemory, options.weight_memory_mib, kMaxWeightMemoryMib);
  return options;
}

Command build_command() {
  return {"build", "Write build/<name>.mln", build_options(), run_build};
}

Command run_command() {
  return {"run", "Build, then start `mln run`", build_options(), run_artifact, "", "mln run"};
}

Command clean_command() {
  return {"clean", "Delete build/", {kProjectOption}, run_clean};
}

}  // namespace Synps
