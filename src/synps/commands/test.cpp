// `test`.

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "synps/cases/test_case.hpp"
#include "synps/commands/commands.hpp"
#include "synps/project.hpp"
#include "synps/scratch_folder.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Expects = TestCase::Expects;

/// The status with which `mln` reports a diagnostic.
constexpr int kDiagnosed = 1;

std::vector<TestCase> select_cases(const fs::path& manifest, const std::string& filter) {
  const fs::path project = manifest.parent_path();
  const fs::path folder =
      read_manifest(read_toml(manifest, manifest.filename()), project).test_folder;
  std::vector<TestCase> cases = read_cases(folder, project);
  if (cases.empty()) {
    Mln::raise(diagnostic(kNoCases, message("in `{}`", folder.lexically_relative(project)))
                   .with_help("write a `.toml` file there: `[[case]]`, with `input` and `output`"));
  }
  std::erase_if(cases,
                [&](const TestCase& test) { return test.title.find(filter) == std::string::npos; });
  if (cases.empty())
    Mln::raise(kNoCases, message("with `{}` in its file's name or its own", filter));
  return cases;
}

/// Why the case has failed; empty if it has passed.
std::string judge(const TestCase& test, const Mln::ProcessResult& result, std::string_view output) {
  const std::string& wanted = test.expectation.bytes;
  const std::string report = result.trimmed_output();
  if (test.expects == Expects::Failure) {
    if (result.succeeded()) return "the call did not fail";
    if (result.status == kDiagnosed && report.find(wanted) != std::string::npos) return {};
  }
  if (!result.succeeded()) return message("`mln` {}\n{}", result.ending(), report);
  if (test.expects == Expects::Output) return difference(output, test.expectation);
  if (output.find(wanted) != std::string_view::npos) return {};
  return message("{} is not in the output, {}", quoted_excerpt(wanted), quoted_excerpt(output));
}

void run_tests(const Arguments& arguments, const Installation& installation, Console& console) {
  const BuildOptions options = read_build_options(arguments);
  const fs::path manifest = find_manifest(arguments.text(kProjectOption));
  const std::vector<TestCase> cases = select_cases(manifest, arguments.operand);
  const fs::path artifact = build(manifest, options, installation, console);

  const ScratchFolder scratch(artifact.parent_path() / "tests");
  Mln::Command command{.input = scratch.path() / "input", .output = scratch.path() / "output"};
  std::size_t failed = 0;
  for (const TestCase& test : cases) {
    command.arguments = {installation.mln, "run", artifact};
    if (!test.entry.empty()) command.arguments.push_back("--entry=" + test.entry);
    Mln::write_file(command.input, test.input);
    const Mln::ProcessResult result = Mln::run_process(command);
    const std::string fault = judge(test, result, Mln::MappedFile(command.output).text());
    console.status(fault.empty() ? "Passed" : "Failed", test.title);
    if (fault.empty()) continue;
    const std::string kept = message("tests/{}.out", ++failed);
    fs::rename(command.output, artifact.parent_path() / kept);
    console.print(diagnostic(kWrongOutcome, fault)
                      .with_location(test.place.excerpt())
                      .with_help(result.succeeded() ? "the whole output is in build/" + kept : "")
                      .what());
  }
  if (failed != 0) Mln::raise(kCasesFailed, failed, cases.size());
  console.status("Tested", message("{} of {} cases passed", cases.size(), cases.size()));
}

}  // namespace

Command test_command() {
  return {"test", "Build, then run the cases in tests/", build_options(), run_tests, "[filter]"};
}

}  // namespace Synps
