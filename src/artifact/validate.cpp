#include "artifact/validate.hpp"

#include <algorithm>
#include <set>

#include "base/checked.hpp"
#include "base/max_rank.hpp"

namespace Mln::Package {
namespace {

constexpr std::uint64_t kParameterAlignment = 64;

template <typename... Args>
void expect(bool holds, std::string_view otherwise, const Args&... arguments) {
  if (!holds) raise(kInconsistent, message(otherwise, arguments...));
}

template <typename Item>
std::set<std::string_view> unique_names(const std::vector<Item>& items, std::string_view what,
                                        std::string Item::* member = &Item::name) {
  std::set<std::string_view> names;
  for (const Item& item : items) {
    expect(!(item.*member).empty(), "one of the {} has no name", what);
    expect(names.insert(item.*member).second, "two {} are named `{}`", what, item.*member);
  }
  return names;
}

void validate_type(const TensorType& type, const std::string& graph) {
  const auto is_extent = [](std::int64_t extent) { return extent >= -1; };
  expect(type.shape.size() <= kMaxRank, "graph `{}` has a tensor of rank {}, above the limit of {}",
         graph, type.shape.size(), kMaxRank);
  expect(std::ranges::all_of(type.shape, is_extent),
         "graph `{}` has a tensor with an invalid shape", graph);
  expect(!type.by_value || (type.dtype == DType::Int32 && element_count(type.shape) == 1),
         "graph `{}` takes something other than one i32 by value", graph);
}

void validate_signature(const Signature& signature, const std::string& graph) {
  for (const TensorType& type : signature.inputs) validate_type(type, graph);
  for (const TensorType& type : signature.results) validate_type(type, graph);
  for (const auto& [result, input] : signature.aliases) {
    expect(result < signature.results.size() && input < signature.inputs.size() &&
               !signature.inputs[input].by_value,
           "graph `{}` cannot alias result {} to input {}", graph, result, input);
  }
}

/// Each value is made once, before it is used, and every result is made. `parts` are their devices.
void validate_stages(const Signature& signature, const std::set<std::string_view>& parts,
                     const std::string& graph) {
  const auto require = [&](bool holds) {
    expect(holds, "the stages of graph `{}` do not fit together", graph);
  };
  require(parts.empty() == signature.stages.empty());
  if (parts.empty()) return;
  std::size_t count = signature.inputs.size();
  for (const Stage& stage : signature.stages) count += stage.results.size();
  require(count >= signature.inputs.size() + signature.results.size());
  std::vector<bool> is_made(signature.inputs.size(), true);
  is_made.resize(count);
  for (const Stage& stage : signature.stages) {
    require(parts.contains(stage.device));
    for (const Stage::Input& input : stage.inputs) {
      require(input.value < count && is_made[input.value]);
    }
    for (const std::size_t value : stage.results) {
      require(value < count && !is_made[value]);
      is_made[value] = true;
    }
  }
}

void validate_graph(const Graph& graph) {
  expect(!graph.signatures.empty(), "graph `{}` has no signature", graph.name);
  expect(!graph.modules.empty(), "graph `{}` has no compiled module", graph.name);
  std::set<std::string_view> parts;
  for (const GraphModule& module : graph.modules) {
    if (module.is_part) parts.insert(module.device);
  }
  for (const Signature& signature : graph.signatures) {
    validate_signature(signature, graph.name);
    validate_stages(signature, parts, graph.name);
  }
  unique_names(graph.parameters, "parameters");
  for (const Parameter& parameter : graph.parameters) {
    expect(in_bounds(parameter.offset, parameter.bytes, graph.weights.size()) &&
               parameter.offset % kParameterAlignment == 0,
           "parameter `{}` is not at a multiple of {} inside the weights of graph `{}`",
           parameter.name, kParameterAlignment, graph.name);
  }
}

}  // namespace

void refuse_newer(std::string_view reason) {
  raise(diagnostic(kTooNew, reason)
            .with_help("upgrade the Runtime, or build the artifact with this version's `synps`"));
}

void check_versions(const Requirements& requirements) {
  const auto check = [](std::string_view abi, std::uint32_t needed, std::uint32_t offered) {
    if (needed <= offered) return;
    refuse_newer(message("it uses version {} of the {} ABI, and this is {}", needed, abi, offered));
  };
  check("runtime", requirements.runtime_abi, kRuntimeAbi);
  check("native", requirements.native_abi, kNativeAbi);
  check("driver", requirements.driver_abi, kDriverAbi);
}

void validate(const Contents& contents) {
  for (const Graph& graph : contents.graphs) validate_graph(graph);
  for (const Provider& provider : contents.providers) unique_names(provider.bundled, "libraries");
  for (const Provider& driver : contents.drivers) unique_names(driver.bundled, "libraries");
  unique_names(contents.drivers, "drivers");
  unique_names(contents.assets, "assets");
  const auto graph_paths = unique_names(contents.graphs, "graph paths", &Graph::entrypoint);

  // In the order of Entrypoint::Kind.
  const std::array modules{unique_names(contents.wasm, "Wasm modules"),
                           unique_names(contents.providers, "providers"),
                           unique_names(contents.graphs, "graphs")};
  for (const Entrypoint& entrypoint : contents.entrypoints) {
    expect(modules.at(static_cast<std::size_t>(entrypoint.kind)).contains(entrypoint.module),
           "entrypoint `{}` is in `{}`, which is not packed", entrypoint.name, entrypoint.module);
  }
  const auto entrypoints = unique_names(contents.entrypoints, "entrypoints");
  expect(contents.default_entrypoint.empty() || entrypoints.contains(contents.default_entrypoint),
         "the default entrypoint `{}` does not exist", contents.default_entrypoint);
  for (const Hook& hook : contents.hooks) {
    expect(modules.front().contains(hook.module), "the hook `{}` is not packed", hook.module);
    expect(entrypoints.contains(hook.route) || graph_paths.contains(hook.route),
           "the hooked route `{}` does not exist", hook.route);
  }
}

}  // namespace Mln::Package
