#include "runtime/graph/program.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include <mln/error.hpp>

#include "base/cpu_level.hpp"
#include "mlrt/kernels/primitives.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/names.hpp"

namespace Mln {
namespace {

constexpr Error kNotCompiledFor{3056, "graph `{}` was not compiled for the backend `{}`"};
constexpr Error kCpuTooOld{3058, "graph `{}` needs a CPU with `{}`, which this one lacks"};

std::string_view driver_of(std::string_view uri) {
  return uri.substr(0, uri.find("://"));
}

/// The two CPU drivers run the same code.
std::string_view backend_of(std::string_view driver) {
  return driver == "local-task" || driver == "local-sync" ? "local" : driver;
}

std::ptrdiff_t rank_of(std::string_view level) {
  return std::ranges::find(cpu_levels(), level) - cpu_levels().begin();
}

}  // namespace

Placement place_graph(const Package::Graph& graph, std::string_view backend) {
  const Package::GraphModule* best = nullptr;
  std::optional<std::string> missing;
  std::set<std::string_view> backends;
  for (const Package::GraphModule& module : graph.modules) {
    const std::string_view compiled_for = backend_of(driver_of(module.device));
    backends.insert(compiled_for);
    if (!backend.empty() && backend_of(backend) != compiled_for) continue;
    if (auto feature = module.cpu.empty() ? std::nullopt : missing_cpu_feature(module.cpu)) {
      if (!missing) missing = std::move(feature);
    } else if (best == nullptr ||
               (module.device == best->device && rank_of(module.cpu) > rank_of(best->cpu))) {
      best = &module;
    }
  }
  if (best != nullptr) {
    const bool names_driver = backend_of(backend) != backend;
    return {best, names_driver ? message("{}://", backend) : best->device};
  }
  if (missing) {
    raise(diagnostic(kCpuTooOld, graph.name, *missing)
              .with_help("`synps build --release` compiles for every CPU"));
  }
  raise(diagnostic(kNotCompiledFor, graph.name, backend)
            .with_help("it was compiled for: " + list_names(backends)));
}

M::Program load_program(const Package::Graph& graph, const Package::GraphModule& module,
                        std::shared_ptr<M::Device> device) {
  const M::Buffer weights = read_only_storage(graph.weights);
  std::unordered_map<std::string_view, M::Buffer> parameters;
  for (const Package::Parameter& parameter : graph.parameters) {
    parameters.emplace(parameter.name, weights.slice(parameter.offset, parameter.bytes));
  }
  M::ProgramOptions options;
  options.kernels = M::Kernels::standard_primitives();
  options.parameters = [&graph, parameters = std::move(parameters)](std::string_view scope,
                                                                    std::string_view key) {
    const auto found = parameters.find(key);
    return scope == graph.name && found != parameters.end() ? std::optional(found->second)
                                                            : std::nullopt;
  };
  return {read_only_storage(module.bytecode), std::move(device), std::move(options)};
}

}  // namespace Mln
