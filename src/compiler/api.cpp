// The commands of <syn/compiler_api.h>: JSON in, JSON out.

#include <syn/compiler_api.h>

#include <nlohmann/json.hpp>

#include "base/atomic_file.hpp"
#include "base/json.hpp"
#include "compiler/iree.hpp"
#include "compiler/lowering/graph.hpp"
#include "compiler/package_files.hpp"
#include "compiler/plugin.hpp"
#include "compiler/weights/encoder.hpp"

namespace Mln::Compiler {
namespace {

using nlohmann::json;

constexpr Error kFailed{2000, "the Compiler failed: {}"};
constexpr Error kDuplicateGraph{2005, "two exported graphs are named `{}`"};

class Events {
 public:
  Events(mln_compiler_event_fn callback, void* user_data)
      : callback_(callback), user_data_(user_data) {}

  void progress(std::size_t done, std::size_t total) const {
    send({{"event", "progress"}, {"done", done}, {"total", total}});
  }

  void report(const Diagnostic& report) const {
    send({{"event", "diagnostic"},
          {"severity", report.severity() == Severity::Error ? "error" : "warning"},
          {"domain", report.domain()},
          {"code", report.number()},
          {"message", report.message()},
          {"location", report.location()},
          {"help", report.help()}});
  }

 private:
  void send(const json& event) const {
    callback_(event.dump(-1, ' ', false, json::error_handler_t::replace).c_str(), user_data_);
  }

  mln_compiler_event_fn callback_;
  void* user_data_;
};

template <typename T>
std::optional<T> optional_at(const json& object, const char* key) {
  return object.contains(key) ? std::optional<T>(object[key].get<T>()) : std::nullopt;
}

Policies read_policies(const json& tables) {
  std::vector<PolicyRule> rules;
  for (const json& table : tables) {
    rules.push_back(
        {table.at("pattern"), table.at("location"), optional_at<std::string>(table, "dtype"),
         optional_at<std::string>(table, "device"), optional_at<std::int64_t>(table, "ordinal"),
         optional_at<std::string>(table, "format"),
         table.value("flags", std::map<std::string, std::string>())});
  }
  return Policies(std::move(rules));
}

json describe(const Signature& signature) {
  json described{{"symbol", signature.symbol},
                 {"inputs", json::array()},
                 {"results", json::array()},
                 {"aliases", signature.aliases}};
  for (const Signature::Value& input : signature.inputs) {
    described["inputs"].push_back(
        {{"dtype", dtype_name(input.dtype)}, {"shape", input.shape}, {"by_value", input.by_value}});
  }
  for (const Signature::Value& result : signature.results) {
    described["results"].push_back({{"dtype", dtype_name(result.dtype)}, {"shape", result.shape}});
  }
  return described;
}

json lower(const json& request, const std::string& output) {
  const Policies policies = read_policies(request.at("policies"));
  PackageFiles files(request.at("models"), policies);
  // Files are numbered, because names are the users' own text.
  const auto save = [&](const std::string& file, std::string_view contents) {
    write_file(output + "/" + file, contents);
    return file;
  };

  json graphs = json::array();
  std::set<std::string> names;
  std::set<std::string> paths;
  const json& plugins = request.at("plugins");
  for (std::size_t index = 0; index < plugins.size(); ++index) {
    const Plugin plugin(plugins[index].at("path"));
    for (const json& symbol : plugins[index].at("exports")) {
      const std::unique_ptr<Sdk::Module> root = plugin.make_module(symbol);
      if (!names.insert(root->name).second) raise(kDuplicateGraph, root->name);
      const LoweredGraph graph = lower_graph(*root, policies);
      paths.insert(graph.paths.begin(), graph.paths.end());
      json signatures = json::array();
      for (const Signature& signature : graph.signatures) signatures.push_back(describe(signature));
      const std::string stem = message("graph{}", graphs.size());
      graphs.push_back({{"name", root->name},
                        {"plugin", index},
                        {"mlir", save(stem + ".mlir", graph.mlir)},
                        {"device", "local-task://"},
                        {"flags", iree_flags(policies.flags(graph.paths))},
                        {"entrypoint", root->entrypoint()},
                        {"signatures", signatures},
                        {"parameters", save(stem + ".parameters.json", to_json(graph.weights))}});
    }
  }
  policies.check_patterns(paths);

  json assets = json::array();
  for (const auto& [name, bytes] : files.assets()) {
    assets.push_back({{"name", name}, {"file", save(message("asset{}", assets.size()), bytes)}});
  }
  return {{"graphs", graphs}, {"assets", assets}, {"inputs", files.inputs()}};
}

json compile(const json& request, const std::string& output) {
  run_iree({request.at("iree_compile"), request.at("mlir"), request.at("flags"), request.at("cpu"),
            output + "/module.vmfb"});
  return json::object();
}

json encode(const json& request, const std::string& output, const Events& events) {
  const std::vector<StoredWeight> weights = read_stored_weights(request.at("parameters"));
  const Checkpoint checkpoint(request.at("checkpoints").get<std::vector<std::string>>());
  const std::vector<std::uint64_t> offsets =
      encode_weights(weights, checkpoint, output + "/weights.bin",
                     {request.at("jobs"), request.at("memory_bytes"),
                      [&](std::size_t done, std::size_t total) { events.progress(done, total); }});
  json parameters = json::array();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    parameters.push_back({{"name", weights[i].name()},
                          {"codec", weights[i].codec_name()},
                          {"storage", weights[i].layout()},
                          {"offset", offsets[i]},
                          {"bytes", weights[i].bytes()}});
  }
  return {{"parameters", parameters}, {"inputs", checkpoint.files()}};
}

void run(const json& request, Events& events) {
  const ScopedDiagnosticHandler forward_warnings(
      [](const Diagnostic& warning, void* sink) {
        static_cast<Events*>(sink)->report(warning);
        return DiagnosticAction::Ignore;
      },
      &events);
  const std::string command = request.at("command");
  const std::string output = request.at("output");
  json result;
  if (command == "lower") {
    result = lower(request, output);
  } else if (command == "compile") {
    result = compile(request, output);
  } else if (command == "encode") {
    result = encode(request, output, events);
  } else {
    raise(kFailed, message("it has no command `{}`", command));
  }
  write_file(output + "/result.json", result.dump(1));
}

}  // namespace
}  // namespace Mln::Compiler

uint32_t mln_compiler_abi_version() {
  return MLN_COMPILER_ABI_VERSION;
}

int32_t mln_compiler_run(const char* request, mln_compiler_event_fn on_event, void* user_data) {
  using namespace Mln;
  Compiler::Events events(on_event, user_data);
  try {
    Compiler::run(parse_json(request, "the request"), events);
    return 0;
  } catch (const Diagnostic& failure) {
    events.report(failure);
  } catch (const std::exception& failure) {
    events.report(diagnostic(Compiler::kFailed, failure.what()));
  } catch (...) {
    events.report(diagnostic(Compiler::kFailed, "a graph package threw an unknown exception"));
  }
  return 1;
}
