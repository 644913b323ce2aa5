// `test`.

#include <cstdio>
#include <set>

#include <mln/runtime/buffer_dtype.hpp>

#include "cases/encoding.hpp"
#include "host.hpp"
#include "io.hpp"
#include "runtime/names.hpp"

namespace Mln::Tool {
namespace {

using Cases::Outcome;
using Cases::TestCase;

constexpr Error kNoCases{3170, "the artifact has no test case{}"};
constexpr Error kCasesFailed{3171, "{} of {} test cases failed"};
constexpr Error kWrongOutcome{3172, "{}"};

std::vector<TestCase> select_cases(const Package::File& file, const std::string& filter) try {
  const Package::Payload& packed = file.contents().cases;
  auto cases = packed.empty() ? std::vector<TestCase>() : Cases::decode_cases(packed.bytes());
  if (cases.empty()) {
    raise(diagnostic(kNoCases, "s")
              .with_help("set `pack = true` in the manifest's `[tests]`, and build with "
                         "`--release`"));
  }
  std::erase_if(cases, [&](const TestCase& test) { return !test.matches(filter); });
  if (cases.empty()) raise(kNoCases, message(" with `{}` in its file's name or its own", filter));
  return cases;
} catch (const Diagnostic& failure) {
  raise(failure.with_location(file.path()));
}

Outcome call_on_bytes(Runtime::Session& session, const RunOptions& options, const TestCase& test) {
  Outcome outcome;
  Request(options, Buffer(test.input)).send(session, [&](std::span<const std::uint8_t> bytes) {
    outcome.output.append(bytes.begin(), bytes.end());
  });
  return outcome;
}

Outcome call_on_tensors(Runtime::Session& session, const TensorCall& call, std::size_t judged) {
  const std::vector<Buffer> results = call.send(session);
  if (judged >= results.size()) return {};
  const Buffer& result = results[judged];
  Outcome outcome{.output = std::string(result.size(), '\0'), .dtype = dtype_of(result)};
  result.read(std::as_writable_bytes(std::span(outcome.output)));
  return outcome;
}

Outcome call_case(Runtime::Session& session, const Package::Contents& contents, RunOptions options,
                  const TestCase& test) try {
  if (!test.entry.empty()) options.entry = test.entry;
  if (!test.tensors) return call_on_bytes(session, options, test);
  // Named as `synps test` names them, since a case may expect an error that does.
  for (std::size_t i = 0; i < test.tensors->size(); ++i) {
    options.tensors.push_back(message("input{}.npy", i));
  }
  const TensorCall call(contents, options, [&](std::size_t i) { return (*test.tensors)[i]; });
  return call_on_tensors(session, call, test.result);
} catch (const Diagnostic& failure) {
  return {.failure = failure.what()};
}

/// Each case loads the artifact anew, and would repeat every warning.
DiagnosticAction pass_on_once(const Diagnostic& warning, void* seen) {
  const bool is_new = static_cast<std::set<std::string>*>(seen)->insert(warning.what()).second;
  return is_new ? DiagnosticAction::Continue : DiagnosticAction::Ignore;
}

}  // namespace

void test(const RunOptions& options, const std::string& filter) {
  // Damaged weights would otherwise look like a faulty device.
  const Package::File file = Package::File::open_verified(options.artifact);
  const std::vector<TestCase> cases = select_cases(file, filter);

  std::set<std::string> warnings;
  const ScopedDiagnosticHandler once(pass_on_once, &warnings);
  std::set<std::string> devices;
  std::size_t failed = 0;
  for (const TestCase& each : cases) {
    // A Runtime of its own, as under `synps test`: Sessions share their providers' objects.
    Runtime::Session session = open_session(options);
    session.load(options.artifact, options.backend);
    const std::string fault =
        Cases::judge(each, call_case(session, file.contents(), options, each));
    for (const Runtime::Session::Route& route : session.routes()) {
      if (route.invocations != 0) devices.insert(route.device);
    }
    print_status(fault.empty() ? "Passed" : "Failed", each.title);
    if (fault.empty()) continue;
    ++failed;
    std::fprintf(stderr, "%s\n", diagnostic(kWrongOutcome, fault).what());
  }
  if (!devices.empty()) print_status("Ran", "on " + list_names(devices));
  if (failed != 0) raise(kCasesFailed, failed, cases.size());
  print_status("Tested", message("{} of {} cases passed", cases.size(), cases.size()));
}

}  // namespace Mln::Tool
