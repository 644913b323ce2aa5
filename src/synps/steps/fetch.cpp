#include "synps/steps/fetch.hpp"

#include <cstdlib>
#include <set>

#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "synps/steps/request.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Where no terminal shows progress, a line is printed each time this much more has arrived.
constexpr std::uint64_t kBytesPerLine = 64 << 20;

std::vector<Source*> hub_sources(Deployment& deployment) {
  std::vector<Source*> sources;
  sources.reserve(deployment.models.size() + deployment.weights.size() + deployment.assets.size());
  for (auto& [graph, source] : deployment.models) sources.push_back(&source);
  for (Source& source : deployment.weights) sources.push_back(&source);
  for (auto& [name, source] : deployment.assets) sources.push_back(&source);
  std::erase_if(sources, [](const Source* source) { return !source->hub; });
  return sources;
}

Json describe(const std::vector<Source*>& sources, const std::vector<Target>& targets) {
  std::set<std::string> extras;
  for (const Target& target : targets) {
    for (const auto& file : target.settings.model_files) extras.insert(file.value);
  }
  Json list = Json::array();
  for (const Source* source : sources) {
    list.push_back({{"repository", source->hub->repository},
                    {"revision", source->hub->revision},
                    {"file", source->hub->file},
                    {"extras", extras}});
  }
  return list;
}

/// Runs the script, and returns the path of each source.
std::vector<std::string> download(Context& context, const std::vector<Source*>& sources,
                                  const fs::path& request_file) {
  Console& console = context.console;
  console.status("Fetching", sources[0]->text);
  Console::Activity activity(console, "download");
  std::vector<std::string> paths;
  std::uint64_t shown = 0;
  const auto on_line = [&](std::string_view line) {
    const Json event = Mln::parse_json(line, "a report of the download");
    const std::size_t index = event.at("index");
    // A progress bar reports once more whenever Python collects it.
    if (index < paths.size()) return;
    const Source& source = *sources.at(index);
    if (event.contains("error")) {
      source.place.fail(diagnostic(kCannotFetch, source.text, event["error"].get<std::string>()),
                        event.at("help"));
    } else if (event.contains("path")) {
      paths.push_back(event["path"]);
      shown = 0;
      if (paths.size() < sources.size()) console.status("Fetching", sources[paths.size()]->text);
    } else if (const std::uint64_t done = event.at("done"); console.is_terminal()) {
      activity.progress(done, event.at("total"));
    } else if (done >= shown + kBytesPerLine) {
      shown = done;
      console.status("Downloaded", size_text(done) + " of " + size_text(event.at("total")));
    }
  };
  // -I: nothing in the user's folder or environment replaces a module.
  const Mln::ProcessResult result = Mln::run_process(
      {.arguments = {context.installation.python, "-I", context.installation.fetch_script},
       .input = request_file,
       .on_line = on_line});
  if (!result.succeeded()) {
    console.print(result.output);
    Mln::raise(kCommandFailed, "download", context.installation.python, result.ending());
  }
  return paths;
}

void fetch(Context& context, const std::vector<Source*>& sources, const Json& described) {
  Step step{context.step_folder("fetch"), {request_text(described)}};
  for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT"}) {
    const char* setting = std::getenv(name);
    step.recipe.emplace_back(setting != nullptr ? setting : "");
  }
  const fs::path result_file = step.folder / "result.json";
  step.action = [&] {
    const fs::path request_file = step.folder / "request.json";
    Mln::write_file(request_file,
                    request_text({{"offline", context.options.offline}, {"sources", described}}));
    const std::vector<std::string> paths = download(context, sources, request_file);
    Mln::write_file(result_file, Json(paths).dump());
    // Counting them as outputs repeats the step if they leave the cache.
    step.outputs.assign(paths.begin(), paths.end());
    return Paths{};
  };
  context.cache.run(step);
  const Json paths = read_json(result_file);
  for (std::size_t i = 0; i < sources.size(); ++i)
    sources[i]->path = paths.at(i).get<std::string>();
}

}  // namespace

Scheduler::TaskId schedule_fetch(Context& context, const std::vector<Target>& targets,
                                 Deployment& deployment) {
  return context.schedule(Rank::Fetch, {}, [&] {
    const std::vector<Source*> sources = hub_sources(deployment);
    if (!sources.empty()) fetch(context, sources, describe(sources, targets));
  });
}

}  // namespace Synps
