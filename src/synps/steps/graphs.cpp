#include "synps/steps/graphs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "base/device_uri.hpp"
#include "synps/hooks.hpp"
#include "synps/steps/backends.hpp"
#include "synps/steps/import_onnx.hpp"
#include "synps/steps/lower.hpp"
#include "synps/steps/request.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Plugins = std::vector<const Binary*>;
using Json = nlohmann::json;

std::vector<Mln::Package::TensorType> read_types(const Json& list) {
  std::vector<Mln::Package::TensorType> types;
  for (const Json& type : list) {
    types.push_back({Mln::parse_dtype(type.at("dtype").get<std::string>()).value(),
                     type.at("shape"), type.value("by_value", false)});
  }
  return types;
}

std::vector<Mln::Package::Stage> read_stages(const Json& list) {
  std::vector<Mln::Package::Stage> stages;
  for (const Json& stage : list) {
    stages.push_back({stage.at("device"), stage.at("symbol"), {}, stage.at("results")});
    for (const Json& input : stage.at("inputs")) {
      stages.back().inputs.push_back({input.at(0), input.at(1)});
    }
  }
  return stages;
}

Mln::Package::Graph read_graph(const Json& lowered, const Deployment& deployment) {
  Mln::Package::Graph graph{lowered.at("name"), lowered.at("entrypoint")};
  for (const Json& signature : lowered.at("signatures")) {
    graph.signatures.push_back({signature.at("symbol"), read_types(signature.at("inputs")),
                                read_types(signature.at("results")), signature.at("aliases"),
                                read_stages(signature.at("stages"))});
  }
  graph.links = direct_links(deployment);
  return graph;
}

fs::path folder_of(const Context& context, const std::string& graph) {
  return context.step_folder("graphs") / folder_name(graph);
}

/// Runs IREE once, and returns where the bytecode will be. `level` is empty for a GPU.
fs::path schedule_codegen(Context& context, const std::string& graph, const Json& module,
                          const std::string& name, const std::string& level) {
  const Installation& installation = context.installation;
  const fs::path mlir = context.step_folder("lower") / module.at("mlir").get<std::string>();
  const std::string subject = message("{} for {}", graph, name);
  WorkerStep step{folder_of(context, graph) / name,
                  "Generating",
                  subject,
                  "generates " + subject,
                  {mlir, installation.compiler_library, installation.iree_library()}};
  if (const auto spec = tuning_spec(context.project)) step.inputs.push_back(*spec);
  const Json request{{"command", "compile"},
                     {"graph", graph},
                     {"mlir", context.project.spell(mlir)},
                     {"flags", iree_flags(context, module)},
                     {"cpu", level},
                     {"iree_compile", context.project.spell(installation.iree_compile)}};
  context.schedule(Rank::Codegen, {},
                   [&context, step, request] { run_in_worker(context, step, request, {}); });
  return step.folder / "module.vmfb";
}

/// Such as `x86-64-v3`, `vulkan` or `cuda1-part`.
std::string codegen_name(const std::string& device, const std::string& level, bool is_part) {
  std::string name = level;
  if (level.empty()) {
    std::ranges::copy_if(device, std::back_inserter(name),
                         [](char c) { return c != ':' && c != '/'; });
  }
  return is_part ? name + "-part" : name;
}

void schedule_codegens(Context& context, const Json& lowered, BuiltGraph& built) {
  // The CPU and external devices run the same code.
  std::map<std::pair<std::size_t, std::string>, fs::path> scheduled;
  for (const Json& use : lowered.at("uses")) {
    const std::string device = use.at("device");
    const std::size_t module = use.at("module");
    const bool is_part = use.at("is_part");
    for (const std::string& level : Mln::is_gpu(device)
                                        ? std::vector<std::string>(1)
                                        : context.plan.cpu_levels(context.options.release)) {
      fs::path& bytecode = scheduled[{module, level}];
      if (bytecode.empty()) {
        bytecode = schedule_codegen(context, built.graph.name, lowered.at("modules").at(module),
                                    codegen_name(device, level, is_part), level);
      }
      built.graph.modules.push_back({device, level, {}, is_part});
      built.bytecode.push_back(bytecode);
    }
  }
}

void encode(Context& context, const fs::path& lowered_folder, const Json& lowered,
            const Deployment& deployment, const Plugins& plugins, BuiltGraph& built) {
  const fs::path parameters = lowered_folder / lowered.at("parameters").get<std::string>();
  const std::string& name = built.graph.name;
  WorkerStep step{folder_of(context, name) / "weights",
                  "Encoding",
                  "weights of " + name,
                  "encodes the weights of " + name,
                  {parameters, context.installation.compiler_library}};
  // A package's codec may call them.
  for (const Binary* plugin : plugins) {
    step.inputs.insert(step.inputs.end(), plugin->libraries.begin(), plugin->libraries.end());
  }
  Json request{{"command", "encode"},
               {"parameters", context.project.spell(parameters)},
               {"checkpoints", Json::array()}};
  const auto model = deployment.models.find(name);
  for (const Source& source :
       model != deployment.models.end() ? std::vector{model->second} : deployment.weights) {
    const fs::path checkpoint = lowered.at("plugin").is_null()
                                    ? import_folder(context, name) / "weights.safetensors"
                                    : source.path;
    step.inputs.push_back(checkpoint);
    request["checkpoints"].push_back(context.project.spell(checkpoint));
  }
  const Json result = run_in_worker(
      context, step, request,
      {{"jobs", context.options.jobs}, {"memory_bytes", context.options.weight_memory_mib << 20}});
  built.weights = step.folder / "weights.bin";
  built.descriptions = {context.step_folder("lower") / "result.json", step.folder / "result.json"};
  const std::set<std::size_t> volatile_weights = lowered.at("volatile");
  for (const Json& parameter : result.at("parameters")) {
    built.graph.parameters.push_back(
        {parameter.at("name"), parameter.at("codec"), parameter.at("storage"),
         parameter.at("offset"), parameter.at("bytes"),
         volatile_weights.contains(parameter.at("weight").get<std::size_t>())});
  }
}

void check_models(const Deployment& deployment, const Json& graphs) {
  std::vector<std::string> names;
  for (const Json& graph : graphs) names.push_back(graph.at("name"));
  for (const auto& [graph, source] : deployment.models) {
    if (std::ranges::find(names, graph) == names.end()) {
      source.place.fail(diagnostic(kUnknownGraph, graph), suggestion(graph, names));
    }
  }
}

const Target& target_of(const Context& context, const Plugins& plugins, const Json& lowered) {
  const Json& plugin = lowered.at("plugin");
  return plugin.is_null() ? context.plan.onnx : *plugins.at(plugin)->target;
}

void add_products(const Context& context, const Plugins& plugins, const Json& result,
                  const Deployment& deployment, Products& products) {
  const fs::path folder = context.step_folder("lower");
  for (const Json& asset : result.at("assets")) {
    products.assets.push_back({asset.at("name"), folder / asset.at("file").get<std::string>()});
  }
  for (const Json& lowered : result.at("graphs")) {
    products.graphs.push_back(
        {&target_of(context, plugins, lowered), read_graph(lowered, deployment)});
  }
}

void build_graphs(Context& context, const Plugins& plugins, const Json& result,
                  const Deployment& deployment, Products& products) {
  const fs::path folder = context.step_folder("lower");
  for (std::size_t i = 0; i < products.graphs.size(); ++i) {
    BuiltGraph& built = products.graphs[i];
    const Json& lowered = result["graphs"][i];
    context.schedule(Rank::Encode, {}, [&, folder, lowered, plugins] {
      encode(context, folder, lowered, deployment, plugins, built);
    });
    schedule_codegens(context, lowered, built);
  }
}

}  // namespace

std::vector<std::string> iree_flags(const Context& context, const Json& module) {
  std::vector<std::string> flags = module.at("flags");
  for (const std::string& flag : project_flags(context.project)) flags.push_back(flag);
  return context.plan.with_target_triple(flags);
}

void schedule_lowering(Context& context, const std::vector<Binary>& binaries,
                       const Deployment& deployment, Scheduler::TaskId fetched, Products& products,
                       const OnLowered& use) {
  for (const Hook& hook : deployment.hooks) static_cast<void>(hook_facet(hook, context.project));
  Plugins plugins;
  std::vector<Scheduler::TaskId> needs{fetched};
  for (const Binary& binary : binaries) {
    if (binary.target->facet->domain != Domain::Graph) continue;
    plugins.push_back(&binary);
    needs.push_back(binary.linked);
  }
  for (const auto& model : deployment.models) {
    if (!model.second.is_onnx()) continue;
    needs.push_back(context.schedule(Rank::Graph, {fetched},
                                     [&] { import_onnx(context, model.first, model.second); }));
  }
  if (needs.size() > 1) {
    context.schedule(Rank::Graph, needs, [&, plugins, use] {
      const Json result = lower_graphs(context, context.step_folder("lower"), plugins, deployment);
      check_models(deployment, result.at("graphs"));
      add_products(context, plugins, result, deployment, products);
      use(plugins, result);
    });
    return;
  }
  check_models(deployment, Json::array());
  if (!deployment.policies.empty()) {
    const Policy& policy = deployment.policies.front();
    policy.place.fail(diagnostic(kUnknownGraph, policy.pattern), "remove the policy");
  }
}

void schedule_graphs(Context& context, const std::vector<Binary>& binaries,
                     const Deployment& deployment, Scheduler::TaskId fetched, Products& products) {
  check_backends(context.project);
  require_compiler_targets(deployment);
  schedule_lowering(context, binaries, deployment, fetched, products,
                    [&](const Plugins& plugins, const Json& result) {
                      build_graphs(context, plugins, result, deployment, products);
                    });
}

}  // namespace Synps
