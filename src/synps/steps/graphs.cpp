#include "synps/steps/graphs.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "synps/dag/fingerprint.hpp"
#include "synps/steps/request.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json describe_policy(const Policy& policy) {
  Json described{{"pattern", policy.pattern}, {"location", policy.place.excerpt()}};
  if (policy.dtype) described["dtype"] = *policy.dtype;
  if (policy.device) described["device"] = *policy.device;
  if (policy.ordinal) described["ordinal"] = *policy.ordinal;
  if (!policy.flags.empty()) described["flags"] = policy.flags;
  if (policy.format) described["format"] = *policy.format;
  return described;
}

std::string symbol_namespace(const Target& target) {
  const std::string& chosen = target.facet->symbol_namespace;
  std::string name = chosen.empty() ? target.id() : chosen;
  std::ranges::replace_if(name, [](char c) { return !is_word({&c, 1}, ""); }, '_');
  return name;
}

Json lower(Context& context, const fs::path& folder, const std::vector<const Binary*>& plugins,
           const Deployment& deployment) {
  const Installation& installation = context.installation;
  WorkerStep step{folder,
                  "Lowering",
                  "graphs",
                  "builds the graphs",
                  {installation.compiler_library, installation.libraries / "libmln_sdk.so"}};
  Json request{{"command", "lower"}, {"policies", Json::array()}, {"models", Json::object()}};
  for (const Binary* plugin : plugins) {
    step.inputs.push_back(plugin->file);
    request["plugins"].push_back({{"path", context.project.spell(plugin->file)},
                                  {"exports", plugin->target->settings.exports},
                                  {"namespace", symbol_namespace(*plugin->target)}});
  }
  for (const Policy& policy : deployment.policies) {
    request["policies"].push_back(describe_policy(policy));
  }
  for (const auto& [graph, source] : deployment.models) {
    request["models"][graph] = context.project.spell(source.path);
  }
  return run_in_worker(context, step, request, {});
}

std::vector<Mln::Package::TensorType> read_types(const Json& list) {
  std::vector<Mln::Package::TensorType> types;
  for (const Json& type : list) {
    types.push_back({Mln::parse_dtype(type.at("dtype").get<std::string>()).value(),
                     type.at("shape"), type.value("by_value", false)});
  }
  return types;
}

Mln::Package::Graph read_graph(const Json& lowered) {
  Mln::Package::Graph graph{lowered.at("name"), lowered.at("entrypoint")};
  for (const Json& signature : lowered.at("signatures")) {
    graph.signatures.push_back({signature.at("symbol"), read_types(signature.at("inputs")),
                                read_types(signature.at("results")), signature.at("aliases")});
  }
  return graph;
}

fs::path folder_of(const Context& context, const std::string& graph) {
  return context.step_folder("graphs") / (is_word(graph, "-_") ? graph : hash_text(graph));
}

void schedule_codegen(Context& context, const fs::path& mlir, const Json& lowered,
                      const std::string& level, BuiltGraph& built) {
  const Installation& installation = context.installation;
  // The program is a small launcher, and the library beside it does the work.
  const fs::path iree_library =
      fs::weakly_canonical(installation.iree_compile).parent_path() / "libIREECompiler.so";
  const std::string subject = message("{} for {}", built.graph.name, level);
  const WorkerStep step{folder_of(context, built.graph.name) / level,
                        "Generating",
                        subject,
                        "generates " + subject,
                        {mlir, installation.compiler_library, iree_library}};
  const Json request{{"command", "compile"},
                     {"mlir", context.project.spell(mlir)},
                     {"flags", context.plan.with_target_triple(lowered.at("flags"))},
                     {"cpu", level},
                     {"iree_compile", context.project.spell(installation.iree_compile)}};
  built.graph.modules.push_back({lowered.at("device"), level});
  built.bytecode.push_back(step.folder / "module.vmfb");
  context.schedule(Rank::Codegen, {},
                   [&context, step, request] { run_in_worker(context, step, request, {}); });
}

void encode(Context& context, const fs::path& parameters, const Deployment& deployment,
            BuiltGraph& built) {
  const std::string& name = built.graph.name;
  WorkerStep step{folder_of(context, name) / "weights",
                  "Encoding",
                  "weights of " + name,
                  "encodes the weights of " + name,
                  {parameters, context.installation.compiler_library}};
  Json request{{"command", "encode"},
               {"parameters", context.project.spell(parameters)},
               {"checkpoints", Json::array()}};
  const auto model = deployment.models.find(name);
  for (const Source& source :
       model != deployment.models.end() ? std::vector{model->second} : deployment.weights) {
    step.inputs.push_back(source.path);
    request["checkpoints"].push_back(context.project.spell(source.path));
  }
  const Json result = run_in_worker(
      context, step, request,
      {{"jobs", context.options.jobs}, {"memory_bytes", context.options.weight_memory_mib << 20}});
  built.weights = step.folder / "weights.bin";
  built.descriptions = {context.step_folder("lower") / "result.json", step.folder / "result.json"};
  for (const Json& parameter : result.at("parameters")) {
    built.graph.parameters.push_back({parameter.at("name"), parameter.at("codec"),
                                      parameter.at("storage"), parameter.at("offset"),
                                      parameter.at("bytes")});
  }
}

void check_models(const Deployment& deployment, const Products& products) {
  std::vector<std::string> names;
  names.reserve(products.graphs.size());
  for (const BuiltGraph& built : products.graphs) names.push_back(built.graph.name);
  for (const auto& [graph, source] : deployment.models) {
    if (std::ranges::find(names, graph) == names.end()) {
      source.place.fail(diagnostic(kUnknownGraph, graph), suggestion(graph, names));
    }
  }
}

void build_graphs(Context& context, const std::vector<const Binary*>& plugins,
                  const Deployment& deployment, Products& products) {
  const fs::path folder = context.step_folder("lower");
  const Json result = lower(context, folder, plugins, deployment);
  for (const Json& asset : result.at("assets")) {
    products.assets.push_back({asset.at("name"), folder / asset.at("file").get<std::string>()});
  }
  for (const Json& lowered : result.at("graphs")) {
    products.graphs.push_back({plugins.at(lowered.at("plugin"))->target, read_graph(lowered)});
  }
  check_models(deployment, products);

  for (std::size_t i = 0; i < products.graphs.size(); ++i) {
    BuiltGraph& built = products.graphs[i];
    const Json& lowered = result["graphs"][i];
    const fs::path parameters = folder / lowered.at("parameters").get<std::string>();
    context.schedule(Rank::Encode, {},
                     [&, parameters] { encode(context, parameters, deployment, built); });
    for (const std::string& level : context.plan.cpu_levels(context.options.release)) {
      schedule_codegen(context, folder / lowered.at("mlir").get<std::string>(), lowered, level,
                       built);
    }
  }
}

}  // namespace

void schedule_graphs(Context& context, const std::vector<Binary>& binaries,
                     const Deployment& deployment, Scheduler::TaskId fetched, Products& products) {
  std::vector<const Binary*> plugins;
  std::vector<Scheduler::TaskId> needs{fetched};
  for (const Binary& binary : binaries) {
    if (binary.target->facet->domain != Domain::Graph) continue;
    plugins.push_back(&binary);
    needs.push_back(binary.linked);
  }
  if (!plugins.empty()) {
    context.schedule(Rank::Graph, needs,
                     [&, plugins] { build_graphs(context, plugins, deployment, products); });
    return;
  }
  check_models(deployment, products);
  if (!deployment.policies.empty()) {
    const Policy& policy = deployment.policies.front();
    policy.place.fail(diagnostic(kUnknownGraph, policy.pattern), "remove the policy");
  }
}

}  // namespace Synps
