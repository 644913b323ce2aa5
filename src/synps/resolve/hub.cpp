#include "synps/resolve/hub.hpp"

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/memory_file.hpp"
#include "base/process.hpp"
#include "base/size_text.hpp"
#include "synps/resolve/lock.hpp"

namespace Synps {
namespace {

using Json = nlohmann::json;

/// Where no terminal shows progress, a line is printed each time this much more has arrived.
constexpr std::uint64_t kBytesPerLine = 64 << 20;

}  // namespace

std::vector<std::string> ask_hub(const Json& request, const std::vector<const Source*>& sources,
                                 std::string_view verb, const Installation& installation,
                                 Console& console) {
  console.status(verb, sources.at(0)->text);
  Console::Activity activity(console, "download");
  std::vector<std::string> results;
  std::uint64_t shown = 0;
  const auto on_line = [&](std::string_view line) {
    const Json event = Mln::parse_json(line, "a report of the download");
    const std::size_t index = event.at("index");
    // A progress bar reports once more whenever Python collects it.
    if (index < results.size()) return;
    const Source& source = *sources.at(index);
    if (event.contains("error")) {
      source.place.fail(diagnostic(kCannotFetch, source.text, event["error"].get<std::string>()),
                        event.at("help"));
    } else if (event.contains("result")) {
      results.push_back(event["result"]);
      shown = 0;
      if (results.size() < sources.size()) console.status(verb, sources[results.size()]->text);
    } else if (const std::uint64_t done = event.at("done"); console.is_terminal()) {
      activity.progress(done, event.at("total"));
    } else if (done >= shown + kBytesPerLine) {
      shown = done;
      console.status("Downloaded",
                     Mln::size_text(done) + " of " + Mln::size_text(event.at("total")));
    }
  };
  const std::string text = request.dump();
  const Mln::MemoryFile input({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  // -I: nothing in the user's folder or environment replaces a module.
  const Mln::ProcessResult result =
      Mln::run_process({.arguments = {installation.python, "-I", installation.fetch_script},
                        .input = input.path(),
                        .on_line = on_line});
  if (!result.succeeded()) {
    console.print(result.output);
    Mln::raise(kCommandFailed, "reach the Hub", installation.python, result.ending());
  }
  return results;
}

std::vector<std::string> resolve_on_hub(const std::vector<const Source*>& sources, bool offline,
                                        bool refresh, const Installation& installation,
                                        Console& console) {
  if (sources.empty()) return {};
  Json request{{"command", refresh ? "refresh" : "resolve"}, {"offline", offline}};
  for (const Source* source : sources) {
    request["sources"].push_back(
        {{"repository", source->hub->repository}, {"revision", source->hub->revision}});
  }
  std::vector<std::string> commits = ask_hub(request, sources, "Resolving", installation, console);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (is_commit(commits.at(i))) continue;
    sources[i]->place.fail(
        diagnostic(kCannotFetch, sources[i]->text, message("`{}` is not a commit", commits[i])),
        "check HF_ENDPOINT, and the Hugging Face cache");
  }
  return commits;
}

}  // namespace Synps
