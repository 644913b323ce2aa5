#include "synps/steps/graph_plan.hpp"

#include <nlohmann/json.hpp>

#include "base/device_uri.hpp"
#include "synps/hooks.hpp"
#include "synps/steps/backends.hpp"
#include "synps/steps/graphs.hpp"
#include "synps/steps/request.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// The parts of the plan that need no graph.
Json plan_settings(const Project& project) {
  const Deployment& deployment = project.deployment();
  const std::optional<fs::path> spec = tuning_spec(project);
  Json plan{{"tuning", spec ? Json(project.spell(*spec)) : Json()},
            {"scheduling", deployment.favor ? Json(*deployment.favor) : Json()}};
  for (const char* list : {"graphs", "policies", "hooks", "formats", "links"}) {
    plan[list] = Json::array();
  }
  for (const Policy& policy : deployment.policies) plan["policies"].push_back(policy.pattern);
  for (const Hook& hook : deployment.hooks) {
    const bool at_run_time = hook_facet(hook, project) != nullptr;
    plan["hooks"].push_back({{"function", hook.function.string()},
                             {"stage", at_run_time ? "run" : "compile"},
                             {"paths", at_run_time ? Json{hook.path->value} : Json::array()}});
  }
  for (const auto& [source, target, transparent_access, unified_memory] : deployment.links) {
    plan["links"].push_back({{"source", Mln::device_uri(source.device.value, source.ordinal.value)},
                             {"target", Mln::device_uri(target.device.value, target.ordinal.value)},
                             {"transparent_access", transparent_access},
                             {"unified_memory", unified_memory}});
  }
  return plan;
}

void plan_graphs(const Context& context, const Products& products, const Json& result, Json& plan) {
  const Json details =
      read_json(context.step_folder("lower") / result.at("plan").get<std::string>());
  for (const Json& lowered : result.at("graphs")) {
    const std::size_t index = plan["graphs"].size();
    plan["graphs"].push_back({{"name", lowered.at("name")},
                              {"package", products.graphs.at(index).target->package->manifest.name},
                              {"entrypoint", lowered.at("entrypoint")},
                              {"flags", iree_flags(context, lowered.at("modules").front())},
                              {"paths", details.at("paths").at(index)}});
  }
  std::size_t next = 0;
  for (Json& hook : plan["hooks"]) {
    if (hook.at("stage") == "compile") hook["paths"] = details.at("hooks").at(next++);
  }
  plan["formats"] = details.at("formats");
}

}  // namespace

void schedule_graph_plan(Context& context, const std::vector<Binary>& binaries,
                         const Deployment& deployment, Scheduler::TaskId fetched,
                         Products& products, Json& plan) {
  check_backends(context.project);
  plan = plan_settings(context.project);
  schedule_lowering(context, binaries, deployment, fetched, products,
                    [&](const auto& /*plugins*/, const Json& result) {
                      plan_graphs(context, products, result, plan);
                    });
}

}  // namespace Synps
