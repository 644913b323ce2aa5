#include "runtime/routing/variants.hpp"

#include <algorithm>
#include <utility>

#include "base/device_uri.hpp"
#include "runtime/graph/program.hpp"

namespace Mln {
namespace {

constexpr Error kUnusable{3234, "the device `{}` is left out: {}"};
constexpr Error kEmulated{3234, "{} only emulates a GPU, and is far slower than `local`"};
constexpr Error kOverBudget{
    3235,
    "graph `{}` is rejected: each variant that can run it has reached the budget of {} bytes"};

/// Far more than an application's shapes make. Past it they are measured anew.
constexpr std::size_t kMaxSizeClasses = 4096;

/// The GPU in whose shared memory part `index` keeps its activations, if a link spares them a
/// transfer. Only the CPU and a GPU can share memory.
Backend* sharing_gpu(const Package::Graph& graph, const Assignment& assignment, std::size_t index) {
  const auto& [source, own] = assignment.parts[index];
  for (const auto& [target, other] : assignment.parts) {
    const bool is_linked = std::ranges::any_of(
        graph.links, [&, from = source, to = target](const Package::Link& link) {
          return link.source == from->device && link.target == to->device;
        });
    if (is_linked && is_gpu(source->device) != is_gpu(target->device)) {
      return is_gpu(source->device) ? own : other;
    }
  }
  return nullptr;
}

}  // namespace

bool Assignment::is_on_cpu() const {
  return backend_of(backend()->uri()) == "local";
}

void warn_of_unusable(const Backend& backend, const Diagnostic& failure) {
  warn(diagnostic(kUnusable, backend.uri(), failure.message()).with_help(failure.help()));
}

Backend& Variants::backend(const BackendSettings& settings) {
  const std::scoped_lock lock(loading_mutex_);
  return backends_.try_emplace(settings.uri, devices_, contents_, settings).first->second;
}

void Variants::open(const Assignment& assignment, bool can_use_cpu) const {
  for (const Assignment::Part& part : assignment.parts) part.backend->open();
  if (!can_use_cpu || !configuration_.backends.empty()) return;
  const std::shared_ptr<M::Device> device = assignment.backend()->device();
  if (device->query("mln.device", "emulated").value_or(0) == 0) return;
  raise(diagnostic(kEmulated, device->info().name)
            .with_help("to use it all the same, force the backend or give it a table"));
}

std::vector<Assignment> Variants::usable_assignments(const Package::Graph& graph,
                                                     std::string_view forced) {
  std::vector<Assignment> assignments;
  for (const Placement& placement : place_graph(graph, configuration_.backends, forced)) {
    Assignment& added = assignments.emplace_back();
    for (const auto& [module, settings] : placement) {
      added.parts.push_back({module, &backend(settings)});
    }
  }
  std::vector<Diagnostic> failures;
  for (const Assignment& assignment : assignments) {
    try {
      open(assignment, std::ranges::any_of(assignments, &Assignment::is_on_cpu));
      break;
    } catch (const Diagnostic& failure) {
      failures.push_back(failure);
    }
  }
  if (failures.size() == assignments.size()) raise(failures.front());
  for (const Diagnostic& failure : failures) {
    warn_of_unusable(*assignments.front().backend(), failure);
    assignments.erase(assignments.begin());
  }
  return assignments;
}

Variant& Variants::variant(const std::vector<Assignment>& assignments) {
  const auto known = std::ranges::find(variants_, assignments, &Variant::assignments);
  if (known != variants_.end()) return *known;
  Variant added{assignments};
  added.loaded.resize(assignments.size());
  added.latencies.resize(assignments.size());
  added.failures.resize(assignments.size());
  if (configuration_.memory) added.memory = std::make_shared<MemoryMeter::element_type>(0);
  return variants_.emplace_back(std::move(added));
}

std::vector<std::vector<Variant*>> Variants::plan(std::string_view forced) {
  std::vector<std::vector<Assignment>> usable;
  usable.reserve(contents_.graphs.size());
  for (const Package::Graph& graph : contents_.graphs) {
    usable.push_back(usable_assignments(graph, forced));
  }

  const std::scoped_lock lock(mutex_);
  const auto variant_on = [&](const Backend* wanted) {
    std::vector<Assignment> assignments;
    for (const std::vector<Assignment>& choices : usable) {
      const auto found = std::ranges::find(choices, wanted, &Assignment::backend);
      assignments.push_back(found != choices.end() ? *found : choices.front());
    }
    return &variant(assignments);
  };
  Variant* preferred = variant_on(nullptr);
  preferred->is_made = true;
  std::vector planned(usable.size(), std::vector{preferred});
  for (std::size_t graph = 0; graph < usable.size(); ++graph) {
    for (const Assignment& other : std::span(usable[graph]).subspan(1)) {
      planned[graph].push_back(variant_on(other.backend()));
    }
  }
  return planned;
}

std::shared_ptr<const LoadedGraph> Variants::load(Variant& variant, std::size_t index) {
  const std::scoped_lock lock(loading_mutex_);
  std::shared_ptr<const LoadedGraph>& known = variant.loaded[index];
  const auto is_gone = [](const LoadedModule& each) { return is_lost(each.program.device()); };
  if (known && std::ranges::none_of(known->modules, is_gone)) return known;
  known.reset();
  const Package::Graph& graph = contents_.graphs[index];
  const Assignment& assignment = variant.assignments[index];
  const auto device_of = [&](const Backend& backend) {
    return variant.memory ? metered(backend.device(), variant.memory) : backend.device();
  };
  std::vector<LoadedModule> loaded;
  for (const auto& [module, backend] : assignment.parts) {
    M::ProgramOptions options{.kernels = backend->kernels(), .primitives = primitives_};
    options.uses_cufile = configuration_.uses_cufile;
    if (const Backend* gpu = sharing_gpu(graph, assignment, loaded.size())) {
      options.activations_on = device_of(*gpu);
    }
    loaded.push_back({module, load_program(graph, *module, device_of(*backend), std::move(options)),
                      backend->uri()});
  }
  return known = std::make_shared<const LoadedGraph>(graph, std::move(loaded));
}

void Variants::unload(Variant& variant, std::size_t graph) {
  const std::scoped_lock lock(loading_mutex_);
  variant.loaded[graph].reset();
}

std::size_t Variants::admit(std::span<Variant* const> choices, std::size_t graph,
                            std::uint64_t size_class) {
  // Under one lock, so that two calls that arrive together see each other.
  const std::scoped_lock lock(mutex_);
  const bool may_make = std::cmp_less(std::ranges::count(variants_, true, &Variant::is_made),
                                      configuration_.variants);
  std::vector<Candidate> candidates;
  std::vector<std::size_t> indices;
  std::uint64_t fewest_failures = UINT64_MAX;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    Variant& variant = *choices[index];
    if ((!variant.is_made && !may_make) || is_over_budget(variant)) continue;
    const std::uint64_t failures = variant.failures[graph].next_call();
    if (failures > fewest_failures) continue;
    if (failures < std::exchange(fewest_failures, failures)) {
      candidates.clear();
      indices.clear();
    }
    auto& latencies = variant.latencies[graph];
    if (latencies.size() > kMaxSizeClasses) latencies.clear();
    candidates.push_back({variant.assignments[graph].backend()->calls(), &latencies[size_class]});
    indices.push_back(index);
  }
  if (candidates.empty()) {
    raise(diagnostic(kOverBudget, contents_.graphs[graph].entrypoint,
                     configuration_.memory.value_or(0))
              .with_help("release results, wait for other calls, or raise `runtime.memory`"));
  }
  const std::size_t index = indices[choose(configuration_.scheduler, candidates)];
  choices[index]->is_made = true;
  ++choices[index]->assignments[graph].backend()->calls();
  return index;
}

void Variants::make(Variant& variant) {
  const std::scoped_lock lock(mutex_);
  variant.is_made = true;
}

void Variants::abandon(Variant& variant) {
  const std::scoped_lock lock(mutex_);
  variant.is_made = false;
}

void Variants::record(std::span<Variant* const> choices, const Variant& chosen, std::size_t graph,
                      std::uint64_t size_class, double milliseconds) {
  const std::scoped_lock lock(mutex_);
  for (Variant* variant : choices) {
    Latency& latency = variant->latencies[graph][size_class];
    if (variant == &chosen) {
      latency.add(milliseconds);
      variant->failures[graph] = {};
    } else {
      latency.age(milliseconds);
    }
  }
}

void Variants::record_failure(Variant& chosen, std::size_t graph) {
  if (configuration_.scheduler == SchedulerKind::Static) return;
  const std::scoped_lock lock(mutex_);
  chosen.failures[graph].add();
}

}  // namespace Mln
