#include "compiler/lowering/graph.hpp"

#include <algorithm>
#include <map>

#include "compiler/lowering/stages.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kNoSpecialization{2022,
                                  "`specializations` is empty, so there is nothing to compile"};

void collect_paths(const Sdk::Module& module, std::set<std::string>& paths) {
  const std::string path = module.path();
  paths.insert(path);
  for (const auto& [name, weight] : module.parameters) paths.insert(path + "." + name);
  for (const auto& [name, child] : module.modules) collect_paths(*child, paths);
}

/// Fills a LoweredGraph with modules.
class GraphWriter {
 public:
  GraphWriter(const Sdk::Module& root, const std::vector<Trace>& traces, const Policies& policies,
              const Codecs& codecs, LoweredGraph& graph)
      : root_(root),
        traces_(traces),
        policies_(policies),
        codecs_(codecs),
        placement_(root.name, graph.paths, traces, policies),
        graph_(graph) {}

  void write() {
    for (const std::string& device : placement_.alternatives()) {
      const bool is_split = !placement_.parts().empty() && device == placement_.parts().front();
      is_split ? add_parts() : add_whole(device);
    }
  }

 private:
  [[nodiscard]] ModuleState new_module(const std::string& device) const {
    return {root_.name, target_of(device), policies_, codecs_, placement_};
  }

  void add_whole(const std::string& device) {
    const auto [entry, is_new] = whole_.try_emplace(target_of(device), graph_.modules.size());
    graph_.uses.push_back({device, entry->second, false});
    if (!is_new) return;
    ModuleState module = new_module(device);
    std::string functions;
    for (std::size_t i = 0; i < traces_.size(); ++i) {
      functions += lower_function(module, traces_[i], graph_.signatures[i], root_.path(),
                                  random_keys_of(traces_[i]));
    }
    add_module(module, functions);
  }

  void add_parts() {
    std::map<std::string, ModuleState> modules;
    std::map<std::string, std::string> functions;
    for (const std::string& device : placement_.parts()) {
      modules.emplace(device, new_module(device));
    }
    for (std::size_t i = 0; i < traces_.size(); ++i) {
      const RandomKeys random_keys = random_keys_of(traces_[i]);
      std::vector<Package::Stage>& described = graph_.stages[i];
      for (const Stage& stage : cut_into_stages(traces_[i], placement_)) {
        const Signature signature = signature_of(
            stage.trace, message("{}_stage_{}", graph_.signatures[i].symbol, described.size()));
        functions[stage.device] += lower_function(modules.at(stage.device), stage.trace, signature,
                                                  root_.path(), random_keys);
        described.push_back({stage.device, signature.symbol, {}, stage.results});
        for (std::size_t input = 0; input < stage.inputs.size(); ++input) {
          described.back().inputs.push_back(
              {stage.inputs[input], signature.inputs[input].by_value});
        }
      }
    }
    for (const std::string& device : placement_.parts()) {
      graph_.uses.push_back({device, graph_.modules.size(), true});
      add_module(modules.at(device), functions[device]);
    }
  }

  void add_module(const ModuleState& module, const std::string& functions) {
    graph_.modules.push_back({module.declarations() + functions, module.target()});
    for (const StoredWeight& weight : module.weights()) {
      if (weight_names_.insert(weight.name()).second) graph_.weights.push_back(weight);
    }
  }

  const Sdk::Module& root_;
  const std::vector<Trace>& traces_;
  const Policies& policies_;
  const Codecs& codecs_;
  Placement placement_;
  LoweredGraph& graph_;
  std::map<Target, std::size_t> whole_;
  std::set<std::string> weight_names_;
};

}  // namespace

LoweredGraph lower_graph(Sdk::Module& root, const Policies& policies, const Codecs& codecs) {
  LoweredGraph graph;
  // Tracing comes first, since `graph` may add modules.
  std::vector<Trace> traces;
  for (const std::vector<Sdk::Tensor>& specialization : root.specializations()) {
    traces.push_back(trace_graph(root, specialization));
    graph.signatures.push_back(
        signature_of(traces.back(), message("forward_{}", graph.signatures.size())));
  }
  if (traces.empty()) raise(diagnostic(kNoSpecialization).with_location(root.path()));
  graph.stages.resize(traces.size());
  collect_paths(root, graph.paths);
  GraphWriter(root, traces, policies, codecs, graph).write();
  return graph;
}

}  // namespace Mln::Compiler
