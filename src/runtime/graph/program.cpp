#include "runtime/graph/program.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <mln/error.hpp>

#include "base/cpu_level.hpp"
#include "base/device_uri.hpp"
#include "base/suggestion.hpp"
#include "base/toml/value.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/graph/weights.hpp"
#include "runtime/names.hpp"

namespace Mln {
namespace {

constexpr Error kNotCompiledFor{3056, "graph `{}` was not compiled for the backend `{}`"};
constexpr Error kNotEnabled{3056, "the configuration does not enable {} for graph `{}`"};
constexpr Error kCpuTooOld{3058, "graph `{}` needs a CPU with `{}`, which this one lacks"};
constexpr Error kMistyped{3233, "there is no device `{}` for graph `{}`"};

std::ptrdiff_t rank_of(std::string_view level) {
  return std::ranges::find(cpu_levels(), level) - cpu_levels().begin();
}

/// The devices of the modules, as if each had a table without keys.
std::vector<BackendSettings> compiled_backends(const Package::Graph& graph) {
  std::vector<BackendSettings> backends;
  for (const Package::GraphModule& module : graph.modules) {
    const std::string& uri = module.device;
    if (std::ranges::count(backends, uri, &BackendSettings::uri) != 0) continue;
    BackendSettings& added =
        backends.emplace_back(BackendSettings{std::string(backend_of(uri)), uri});
    std::from_chars(uri.data() + (uri.rfind('/') + 1), uri.data() + uri.size(), added.ordinal);
  }
  return backends;
}

/// Those of `backends` that `forced` names: by its table or its URI, or else by its kind.
std::vector<BackendSettings> only(std::string_view forced, std::vector<BackendSettings> backends) {
  for (const auto member : {&BackendSettings::name, &BackendSettings::uri}) {
    const auto named = std::ranges::find(backends, forced, member);
    if (named != backends.end()) return {*named};
  }
  const bool is_cpu_driver = forced == "local-task" || forced == "local-sync";
  const std::string_view kind = is_cpu_driver ? "local" : forced;
  std::erase_if(backends, [&](const auto& each) { return backend_of(each.uri) != kind; });
  // Either CPU driver runs what was compiled for `local`.
  if (is_cpu_driver && !backends.empty()) return {{std::string(forced), device_uri(forced, 0)}};
  return backends;
}

/// A table may be for another artifact's driver. But if a backend of this graph has none, it is
/// likely that one's, mistyped.
void warn_of_mistyped(const Package::Graph& graph, const std::vector<BackendSettings>& enabled,
                      const std::vector<std::string>& compiled) {
  std::vector<std::string> left_out = compiled;
  for (const BackendSettings& backend : enabled) std::erase(left_out, backend_of(backend.uri));
  for (const BackendSettings& backend : enabled) {
    const std::string_view device = backend_of(backend.uri);
    const bool is_known = !is_external_device(device) || std::ranges::count(compiled, device) != 0;
    if (is_known || left_out.empty()) continue;
    warn(diagnostic(kMistyped, device, graph.name)
             .with_location(backend.table->place.excerpt())
             .with_help(suggestion(device, left_out)));
  }
}

}  // namespace

std::vector<Placement> place_graph(const Package::Graph& graph,
                                   const std::vector<BackendSettings>& enabled,
                                   std::string_view forced) {
  std::vector<BackendSettings> backends = compiled_backends(graph);
  std::vector<std::string> compiled(backends.size());
  std::ranges::transform(backends, compiled.begin(), &BackendSettings::name);
  if (!enabled.empty()) backends = enabled;
  if (!forced.empty()) backends = only(forced, std::move(backends));

  std::vector<Placement> placements;
  std::optional<std::string> missing;
  for (const BackendSettings& backend : backends) {
    const Package::GraphModule* best = nullptr;
    for (const Package::GraphModule& module : graph.modules) {
      if (backend_of(module.device) != backend_of(backend.uri)) continue;
      if (auto feature = module.cpu.empty() ? std::nullopt : missing_cpu_feature(module.cpu)) {
        if (!missing) missing = std::move(feature);
      } else if (best == nullptr || rank_of(module.cpu) > rank_of(best->cpu)) {
        best = &module;
      }
    }
    if (best != nullptr) placements.push_back({best, backend});
  }
  if (!placements.empty()) {
    warn_of_mistyped(graph, enabled, compiled);
    return placements;
  }
  if (missing) {
    raise(diagnostic(kCpuTooOld, graph.name, *missing)
              .with_help("`synps build --release` compiles for every CPU"));
  }
  const std::string help = "it was compiled for: " + list_names(compiled);
  if (enabled.empty() ||
      (!forced.empty() && std::ranges::count(compiled, backend_of(forced)) == 0)) {
    raise(diagnostic(kNotCompiledFor, graph.name, forced).with_help(help));
  }
  raise(
      diagnostic(kNotEnabled, forced.empty() ? "any backend" : message("`{}`", forced), graph.name)
          .with_location(enabled.front().table->place.excerpt())
          .with_help(help + "; each needs a `[backend.<name>]` table, if there is any"));
}

M::Program load_program(const Package::Graph& graph, const Package::GraphModule& module,
                        std::shared_ptr<M::Device> device,
                        std::vector<M::KernelPrimitive> kernels) {
  M::ProgramOptions options;
  options.kernels = std::move(kernels);
  options.parameters = [&graph, parameters = parameter_buffers(graph)](std::string_view scope,
                                                                       std::string_view key) {
    const auto found = parameters.find(key);
    return scope == graph.name && found != parameters.end() ? std::optional(found->second)
                                                            : std::nullopt;
  };
  return {read_only_storage(module.bytecode), std::move(device), std::move(options)};
}

}  // namespace Mln
