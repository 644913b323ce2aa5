#include "synps/steps/request.hpp"

#include <optional>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/json.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "synps/worker.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Diagnostic read_diagnostic(const Json& event) {
  return {event.value("domain", "mln"),
          event.at("code"),
          event.at("message"),
          event.value("location", ""),
          event.value("help", ""),
          event.at("severity") == "error" ? Mln::Severity::Error : Mln::Severity::Warning};
}

void call_worker(Context& context, const WorkerStep& step, const fs::path& request_file) {
  if (!step.verb.empty()) context.console.status(step.verb, step.subject);
  Console::Activity activity(context.console, step.subject);
  std::optional<Diagnostic> failure;
  const auto on_event = [&](std::string_view line) {
    const Json event = Mln::parse_json(line, "an event of the Compiler");
    if (event.at("event") == "progress") activity.progress(event.at("done"), event.at("total"));
    if (event.at("event") != "diagnostic") return;
    const Diagnostic reported = read_diagnostic(event);
    if (reported.severity() == Mln::Severity::Error && !failure) {
      failure = reported;
    } else {
      context.console.print(reported.what());
    }
  };
  std::vector<std::string> program = step.program;
  if (program.empty()) program = {context.installation.synps, std::string(kWorkerCommand)};
  const Mln::ProcessResult result =
      Mln::run_process({program, context.project.folder(), request_file, on_event});
  context.console.print(result.output);
  if (failure) Mln::raise(*failure);
  if (!result.succeeded()) Mln::raise(kWorkerFailed, step.purpose, result.ending());
}

/// One word for each value, so that an explanation can name the one that changed.
std::vector<std::string> recipe_of(const Json& request) {
  std::vector<std::string> words;
  const Json values = request.flatten();
  for (const auto& [pointer, value] : values.items()) {
    words.push_back(pointer.substr(1) + "=" +
                    (value.is_string() ? value.get<std::string>() : value.dump()));
  }
  return words;
}

}  // namespace

Json run_in_worker(Context& context, const WorkerStep& step, Json request, const Json& resources) {
  const fs::path result_file = step.folder / "result.json";
  request["output"] = context.project.spell(step.folder);
  Step cached{.folder = step.folder, .recipe = recipe_of(request), .inputs = step.inputs};
  cached.title = step.subject;
  cached.action = [&] {
    if (!resources.is_null()) request.update(resources);
    const fs::path request_file = step.folder.native() + ".request";
    Mln::write_file(request_file, request_text(request));
    call_worker(context, step, request_file);
    Paths discovered;
    if (!fs::exists(result_file)) return discovered;
    for (const Json& input : read_json(result_file).value("inputs", Json::array())) {
      discovered.push_back(context.project.folder() / input.get<std::string>());
    }
    return discovered;
  };
  context.cache.run(cached);
  return fs::exists(result_file) ? read_json(result_file) : Json();
}

std::string folder_name(const std::string& name) {
  return is_word(name, "-_") ? name : hash_text(name);
}

Json read_json(const fs::path& file) {
  return Mln::parse_json(Mln::MappedFile(file).text(), file.native());
}

std::string request_text(const Json& request) {
  for (const Json& value : request.flatten()) {
    try {
      static_cast<void>(value.dump());
    } catch (const Json::type_error&) {
      Mln::raise(diagnostic(kFileSystem, value.get<std::string>(), "the name is not UTF-8")
                     .with_help("rename it"));
    }
  }
  return request.dump();
}

}  // namespace Synps
