#include "synps/steps/fetch.hpp"

#include <cstdlib>
#include <set>

#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "synps/resolve/hub.hpp"
#include "synps/steps/request.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::vector<Source*> hub_sources(Deployment& deployment) {
  std::vector<Source*> sources;
  sources.reserve(deployment.models.size() + deployment.weights.size() + deployment.assets.size());
  for (auto& [graph, source] : deployment.models) sources.push_back(&source);
  for (Source& source : deployment.weights) sources.push_back(&source);
  for (auto& [name, source] : deployment.assets) sources.push_back(&source);
  std::erase_if(sources, [](const Source* source) { return !source->hub; });
  return sources;
}

Json describe(const Project& project, const std::vector<Source*>& sources,
              const std::vector<Target>& targets) {
  std::set<std::string> extras;
  for (const Target& target : targets) {
    for (const auto& file : target.settings.model_files) extras.insert(file.value);
  }
  Json list = Json::array();
  for (const Source* source : sources) {
    list.push_back({{"repository", source->hub->repository},
                    {"revision", project.commit_of(*source->hub)},
                    {"file", source->hub->file},
                    {"extras", extras}});
  }
  return list;
}

void fetch(Context& context, const std::vector<Source*>& sources, const Json& described) {
  Step step{context.step_folder("fetch"), {request_text(described)}};
  for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT"}) {
    const char* setting = std::getenv(name);
    step.recipe.emplace_back(setting != nullptr ? setting : "");
  }
  const fs::path result_file = step.folder / "result.json";
  step.action = [&]() -> std::optional<Paths> {
    const std::vector<std::string> paths = ask_hub(
        {{"command", "download"}, {"offline", context.options.offline}, {"sources", described}},
        {sources.begin(), sources.end()}, "Fetching", context.installation, context.console);
    Mln::write_file(result_file, Json(paths).dump());
    // Counting them as outputs repeats the step if they leave the cache.
    step.outputs.assign(paths.begin(), paths.end());
    // Offline, a model's file that is absent may yet be on the Hub: ask again next time.
    for (std::size_t i = 0; context.options.offline && i < paths.size(); ++i) {
      for (const std::string name : described[i].at("extras")) {
        if (fs::is_directory(paths[i]) && !fs::exists(fs::path(paths[i]) / name)) return {};
      }
    }
    return Paths{};
  };
  context.cache.run(step);
  const Json paths = read_json(result_file);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i]->path = paths.at(i).get<std::string>();
  }
}

}  // namespace

Scheduler::TaskId schedule_fetch(Context& context, const std::vector<Target>& targets,
                                 Deployment& deployment) {
  return context.schedule(Rank::Fetch, {}, [&] {
    const std::vector<Source*> sources = hub_sources(deployment);
    if (!sources.empty()) fetch(context, sources, describe(context.project, sources, targets));
  });
}

}  // namespace Synps
