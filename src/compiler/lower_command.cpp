#include "compiler/lower_command.hpp"

#include <mln/sdk/codec.hpp>
#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/device_uri.hpp"
#include "compiler/iree.hpp"
#include "compiler/lowering/graph.hpp"
#include "compiler/onnx/imported_graph.hpp"
#include "compiler/package_files.hpp"

namespace Mln::Compiler {
namespace {

using nlohmann::json;

constexpr Error kDuplicateGraph{2005, "two exported graphs are named `{}`"};

std::string location_of(const json& setting, const json& request) {
  return request.at("places").at(setting.at("place").get<std::size_t>());
}

template <typename T>
std::optional<T> optional_at(const json& object, const char* key) {
  return object.contains(key) ? std::optional<T>(object[key].get<T>()) : std::nullopt;
}

template <typename T>
std::optional<Placed<T>> placed_at(const json& object, const char* key, const json& request) {
  if (!object.contains(key)) return std::nullopt;
  return Placed<T>{object[key].at("value"), location_of(object[key], request)};
}

Policies read_policies(const json& request) {
  std::vector<PolicyRule> rules;
  for (const json& table : request.at("policies")) {
    rules.push_back({table.at("pattern"), location_of(table, request),
                     optional_at<std::string>(table, "dtype"),
                     optional_at<std::string>(table, "device"),
                     placed_at<std::int64_t>(table, "ordinal", request),
                     optional_at<bool>(table, "optimization_barrier"),
                     optional_at<std::string>(table, "loading"),
                     table.value("flags", std::map<std::string, std::string>())});
    for (const json& scheme : table.value("schemes", json::array())) {
      rules.back().schemes.push_back(
          {{scheme.at("format"), scheme.at("scope"), scheme.at("lifetime"), scheme.at("update"),
            scheme.at("volatile")},
           location_of(scheme, request)});
    }
  }
  return Policies(std::move(rules));
}

struct Published {
  std::size_t plugin;
  ExportName name;
  Syn::Package::Export made;
};

void make_exports(const json& plugin, std::size_t index, std::vector<Published>& exports) {
  for (const json& symbol : plugin.at("exports")) {
    const ExportName name{plugin.at("path"), plugin.at("package"), symbol};
    exports.push_back({index, name, make_export(name)});
  }
}

/// Constructs the exports of the project's plugins, and hands out those that are codecs and hooks.
std::vector<Published> load_exports(const json& request, Codecs& codecs, Hooks& hooks) {
  std::vector<Published> standard;
  make_exports(request.at("standard_codecs"), 0, standard);
  for (const Published& each : standard) codecs.add({each.name, each.made.codec, true});

  std::vector<Published> exports;
  const json& plugins = request.at("plugins");
  for (std::size_t i = 0; i < plugins.size(); ++i) make_exports(plugins[i], i, exports);
  for (const Published& each : exports) {
    if (each.made.codec) codecs.add({each.name, each.made.codec, false});
  }
  for (const json& hook : request.at("hooks")) {
    for (const Published& each : exports) {
      if (hook.at("plugin") != each.plugin || hook.at("export") != each.name.symbol) continue;
      hooks.add({each.name, location_of(hook, request)}, each.made,
                placed_at<std::string>(hook, "path", request));
    }
  }
  return exports;
}

/// A graph to lower, from a plugin or from an ONNX model.
struct Root {
  Sdk::Module* module;
  std::optional<std::size_t> plugin;
  ImportedGraph imported{};
};

std::vector<Root> roots_of(const json& request, const std::vector<Published>& exports) {
  std::vector<Root> roots;
  for (const Published& each : exports) {
    if (each.made.module) roots.push_back({each.made.module.get(), each.plugin});
  }
  for (const auto& [name, folder] : request.at("imports").items()) {
    ImportedGraph imported = read_imported_graph(name, folder);
    roots.push_back({imported.module.get(), std::nullopt, std::move(imported)});
  }
  return roots;
}

json describe(const Signature& signature, const std::vector<Package::Stage>& stages) {
  json described{{"symbol", signature.symbol},
                 {"inputs", json::array()},
                 {"results", json::array()},
                 {"aliases", signature.aliases},
                 {"stages", json::array()}};
  for (const Signature::Value& input : signature.inputs) {
    described["inputs"].push_back(
        {{"dtype", dtype_name(input.dtype)}, {"shape", input.shape}, {"by_value", input.by_value}});
  }
  for (const Signature::Value& result : signature.results) {
    described["results"].push_back({{"dtype", dtype_name(result.dtype)}, {"shape", result.shape}});
  }
  for (const auto& [device, symbol, inputs, results] : stages) {
    json& stage = described["stages"].emplace_back(json{
        {"device", device}, {"symbol", symbol}, {"inputs", json::array()}, {"results", results}});
    for (const auto& [value, by_value] : inputs) stage["inputs"].push_back({value, by_value});
  }
  return described;
}

json describe_path(const std::string& path, const PublishedCodec& codec, const Policies& policies) {
  const PathPolicy& policy = policies.at(path);
  return {{"path", path},
          {"dtype", dtype_name(policy.dtype)},
          {"codec", codec.is_standard ? codec.name.symbol : codec.name.string()},
          {"backend", device_uri(policy.device, policy.ordinal)},
          {"optimization_barrier", !policy.barrier.empty()},
          {"residency", policy.weights.value.is_volatile ? "volatile" : "retained"}};
}

void describe_paths(const Sdk::Module& module, const Policies& policies, const Codecs& codecs,
                    json& paths) {
  const auto& [scheme, location] = policies.at(module.path()).weights;
  paths.push_back(describe_path(module.path(), codecs.find(scheme.format, location), policies));
  for (const auto& [name, weight] : module.parameters) {
    const Sdk::Tensor value = module.parameters.at(name);
    const auto& source = static_cast<const Sdk::Functional::Const&>(*value.def);
    paths.push_back(describe_path(source.path(), codecs.storing(source), policies));
  }
  for (const auto& [name, child] : module.modules) describe_paths(*child, policies, codecs, paths);
}

/// The indices of those whose pages are dropped after each call.
json volatile_weights(const std::vector<StoredWeight>& weights, const Policies& policies) {
  json indices = json::array();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (policies.at(weights[i].graph_path).weights.value.is_volatile) indices.push_back(i);
  }
  return indices;
}

}  // namespace

json lower_command(const json& request, const std::string& output) {
  const Policies policies = read_policies(request);
  Codecs codecs(policies);
  Hooks hooks;
  PackageFiles files(request.at("models"), policies, hooks);
  const std::vector<Published> exports = load_exports(request, codecs, hooks);
  // Even those that a later rule overlays: a mistyped name is never ignored.
  for (const PolicyRule& rule : policies.rules()) {
    for (const auto& [scheme, at] : rule.schemes) static_cast<void>(codecs.find(scheme.format, at));
  }
  json plan{{"paths", json::array()}, {"formats", json::array()}};
  std::vector<ExportName> formats;
  for (const json& format : request.at("formats")) {
    formats.push_back(codecs.find(format.at("format"), location_of(format, request)).name);
    plan["formats"].push_back(formats.back().string());
  }
  // Files are numbered, because names are the users' own text.
  const auto save = [&](const std::string& file, std::string_view contents) {
    write_file(output + "/" + file, contents);
    return file;
  };

  json graphs = json::array();
  std::set<std::string> names;
  std::set<std::string> paths;
  for (const Root& each : roots_of(request, exports)) {
    Sdk::Module& root = *each.module;
    if (!names.insert(root.name).second) raise(kDuplicateGraph, root.name);
    const LoweredGraph graph = lower_graph(root, policies, codecs);
    paths.insert(graph.paths.begin(), graph.paths.end());
    describe_paths(root, policies, codecs, plan["paths"].emplace_back(json::array()));
    json signatures = json::array();
    for (std::size_t i = 0; i < graph.signatures.size(); ++i) {
      signatures.push_back(describe(graph.signatures[i], graph.stages[i]));
    }
    const std::string stem = message("graph{}", graphs.size());
    json modules = json::array();
    for (const auto& [mlir, target] : graph.modules) {
      const std::string file = modules.empty() ? stem : message("{}.{}", stem, modules.size());
      modules.push_back({{"mlir", save(file + ".mlir", each.imported.functions + mlir)},
                         {"flags", iree_flags(target, policies.flags(graph.paths))}});
    }
    json uses = json::array();
    for (const auto& [device, module, is_part] : graph.uses) {
      uses.push_back({{"device", device}, {"module", module}, {"is_part", is_part}});
    }
    graphs.push_back(
        {{"name", root.name},
         {"plugin", each.plugin ? json(*each.plugin) : json()},
         {"modules", modules},
         {"uses", uses},
         {"entrypoint", root.entrypoint()},
         {"signatures", signatures},
         {"parameters", save(stem + ".parameters.json", to_json({graph.weights, formats}))},
         {"volatile", volatile_weights(graph.weights, policies)}});
  }
  policies.check_patterns(paths);
  plan["hooks"] = hooks.matches();

  json assets = json::array();
  for (const auto& [name, bytes] : files.assets()) {
    assets.push_back({{"name", name}, {"file", save(message("asset{}", assets.size()), bytes)}});
  }
  return {{"graphs", graphs},
          {"assets", assets},
          {"plan", save("plan.json", plan.dump())},
          {"inputs", files.inputs()}};
}

}  // namespace Mln::Compiler
