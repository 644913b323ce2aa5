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

/// As if the device had a table without keys.
BackendSettings default_settings(const std::string& uri) {
  BackendSettings settings{std::string(backend_of(uri)), uri};
  std::from_chars(uri.data() + (uri.rfind('/') + 1), uri.data() + uri.size(), settings.ordinal);
  return settings;
}

/// The URIs of the graph's parts, if it has any.
std::vector<std::string> part_devices(const Package::Graph& graph) {
  std::vector<std::string> devices;
  for (const Package::GraphModule& module : graph.modules) {
    if (module.is_part && std::ranges::count(devices, module.device) == 0) {
      devices.push_back(module.device);
    }
  }
  return devices;
}

/// One for each way to run the graph.
std::vector<BackendSettings> compiled_backends(const Package::Graph& graph) {
  const std::vector<std::string> parts = part_devices(graph);
  std::vector<BackendSettings> backends;
  for (const Package::GraphModule& module : graph.modules) {
    const std::string& uri = module.is_part ? parts.front() : module.device;
    if (std::ranges::count(backends, uri, &BackendSettings::uri) == 0) {
      backends.push_back(default_settings(uri));
    }
  }
  return backends;
}

/// Picks among the CPU levels of a module, and remembers a feature that this CPU lacks for one.
class ModuleFinder {
 public:
  ModuleFinder(const Package::Graph& graph, const std::vector<BackendSettings>& enabled)
      : graph_(graph), enabled_(enabled), parts_(part_devices(graph)) {}

  /// Empty if `backend` cannot run the graph.
  Placement place_on(const BackendSettings& backend) {
    const std::string_view kind = backend_of(backend.uri);
    if (!parts_.empty() && kind == backend_of(parts_.front())) return place_parts(backend);
    const Package::GraphModule* whole =
        best([&](const auto& each) { return !each.is_part && backend_of(each.device) == kind; });
    return whole != nullptr ? Placement{{whole, backend}} : Placement{};
  }

  [[nodiscard]] const std::optional<std::string>& missing_feature() const { return missing_; }

 private:
  Placement place_parts(const BackendSettings& first) {
    Placement placement;
    for (const std::string& device : parts_) {
      const std::optional<BackendSettings> backend =
          placement.empty() ? first : settings_of(device);
      const Package::GraphModule* part =
          best([&](const auto& each) { return each.is_part && each.device == device; });
      if (!backend || part == nullptr || !serves(*backend, device)) return {};
      placement.push_back({part, *backend});
    }
    return placement;
  }

  /// A table may move a part to another ordinal, unless the parts are told apart by that.
  [[nodiscard]] bool serves(const BackendSettings& backend, const std::string& part) const {
    const std::string_view kind = backend_of(part);
    return backend.uri == part ||
           (backend_of(backend.uri) == kind && std::ranges::count(parts_, kind, backend_of) == 1);
  }

  [[nodiscard]] std::optional<BackendSettings> settings_of(const std::string& part) const {
    if (enabled_.empty()) return default_settings(part);
    const auto found =
        std::ranges::find_if(enabled_, [&](const auto& each) { return serves(each, part); });
    return found != enabled_.end() ? std::optional(*found) : std::nullopt;
  }

  template <typename Fits>
  const Package::GraphModule* best(const Fits& fits) {
    const Package::GraphModule* found = nullptr;
    for (const Package::GraphModule& module : graph_.modules) {
      if (!fits(module)) continue;
      if (auto feature = module.cpu.empty() ? std::nullopt : missing_cpu_feature(module.cpu)) {
        if (!missing_) missing_ = std::move(feature);
      } else if (found == nullptr || rank_of(module.cpu) > rank_of(found->cpu)) {
        found = &module;
      }
    }
    return found;
  }

  const Package::Graph& graph_;
  const std::vector<BackendSettings>& enabled_;
  std::vector<std::string> parts_;
  std::optional<std::string> missing_;
};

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
  ModuleFinder finder(graph, enabled);
  for (const BackendSettings& backend : backends) {
    if (Placement placement = finder.place_on(backend); !placement.empty()) {
      placements.push_back(std::move(placement));
    }
  }
  if (!placements.empty()) {
    warn_of_mistyped(graph, enabled, compiled);
    return placements;
  }
  if (const std::optional<std::string>& missing = finder.missing_feature()) {
    raise(diagnostic(kCpuTooOld, graph.name, *missing)
              .with_help("`synps build --release` compiles for every CPU"));
  }
  std::string help = "it was compiled for: " + list_names(compiled);
  if (const auto parts = part_devices(graph); !parts.empty()) {
    help += message("; on `{}`, it is spread over {}", backend_of(parts[0]), list_names(parts));
  }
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
                        std::shared_ptr<M::Device> device, M::ProgramOptions options) {
  options.parameters = [&graph, parameters = parameter_buffers(graph)](std::string_view scope,
                                                                       std::string_view key) {
    const auto found = parameters.find(key);
    return scope == graph.name && found != parameters.end() ? std::optional(found->second)
                                                            : std::nullopt;
  };
  return {read_only_storage(module.bytecode), std::move(device), std::move(options)};
}

}  // namespace Mln
