// `test`.

#include "base/atomic_file.hpp"
#include "base/mapped_file.hpp"
#include "base/npy.hpp"
#include "base/process.hpp"
#include "synps/cases/case_files.hpp"
#include "synps/commands/commands.hpp"
#include "synps/project.hpp"
#include "synps/scratch_folder.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Mln::Cases::Outcome;
using Mln::Cases::TestCase;

/// The status with which `mln` reports a diagnostic.
constexpr int kDiagnosed = 1;

std::vector<WrittenCase> select_cases(const fs::path& manifest, const std::string& filter) {
  const fs::path project = manifest.parent_path();
  const fs::path folder =
      read_manifest(read_toml(manifest, manifest.filename()), project).test_folder;
  std::vector<WrittenCase> cases = read_cases(folder, project);
  if (cases.empty()) {
    Mln::raise(diagnostic(kNoCases, message("in `{}`", folder.lexically_relative(project)))
                   .with_help("write a `.toml` file there: `[[case]]`, with `input` and `output`"));
  }
  std::erase_if(cases, [&](const WrittenCase& written) { return !written.test.matches(filter); });
  if (cases.empty()) {
    Mln::raise(kNoCases, message("with `{}` in its file's name or its own", filter));
  }
  return cases;
}

/// How a case has ended.
struct Verdict {
  std::string fault;  ///< Empty if it has passed.
  fs::path output;    ///< Empty if the call has left none.
};

/// Of a run of `mln` that has not succeeded. A crash is never the failure that a case expects.
Verdict judge_failure(const TestCase& test, const Mln::ProcessResult& result) {
  const std::string report = result.trimmed_output();
  if (result.status != kDiagnosed) return {message("`mln` {}\n{}", result.ending(), report), ""};
  return {judge(test, {.failure = report}), ""};
}

Verdict run_on_bytes(const TestCase& test, const Mln::Command& command) {
  const Mln::ProcessResult result = Mln::run_process(command);
  if (!result.succeeded()) return judge_failure(test, result);
  return {judge(test, {.output = std::string(Mln::MappedFile(command.output).text())}),
          command.output};
}

Verdict run_on_tensors(const TestCase& test, Mln::Command command, const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directory(folder);
  std::size_t count = 0;
  for (const std::string& tensor : test.tensors.value()) {
    const fs::path file = folder / message("input{}.npy", count++);
    Mln::write_file(file, tensor);
    command.arguments.insert(command.arguments.end(), {"--tensor", file});
  }
  command.arguments.insert(command.arguments.end(), {"--output", folder});
  const Mln::ProcessResult result = Mln::run_process(command);
  if (!result.succeeded()) return judge_failure(test, result);
  const fs::path file = folder / message("{}.npy", test.result);
  if (!fs::exists(file)) return {judge(test, Outcome{}), ""};
  Mln::NpyArray array = Mln::parse_npy(Mln::MappedFile(file).text(), file);
  return {judge(test, {.output = std::move(array.elements), .dtype = array.dtype}), file};
}

void run_tests(const Arguments& arguments, const Installation& installation, Console& console) {
  const BuildOptions options = read_build_options(arguments);
  const fs::path manifest = find_manifest(arguments.text(kProjectOption));
  const std::vector<WrittenCase> cases = select_cases(manifest, arguments.operand);
  const fs::path artifact = build(manifest, options, installation, console);

  const ScratchFolder scratch(artifact.parent_path() / "tests");
  Mln::Command command{.input = scratch.path() / "input", .output = scratch.path() / "output"};
  std::size_t failed = 0;
  for (const auto& [test, place, is_packed] : cases) {
    command.arguments = {installation.mln, "run", artifact};
    if (!test.entry.empty()) command.arguments.push_back("--entry=" + test.entry);
    Mln::write_file(command.input, test.input);
    const auto [fault, output] = test.tensors
                                     ? run_on_tensors(test, command, scratch.path() / "tensors")
                                     : run_on_bytes(test, command);
    console.status(fault.empty() ? "Passed" : "Failed", test.title);
    if (fault.empty()) continue;
    const std::string kept = message("tests/{}.{}", ++failed, test.tensors ? "npy" : "out");
    if (!output.empty()) fs::rename(output, artifact.parent_path() / kept);
    console.print(diagnostic(kWrongOutcome, fault)
                      .with_location(place.excerpt())
                      .with_help(output.empty() ? "" : "the whole output is in build/" + kept)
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
