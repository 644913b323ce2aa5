#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/graphrt.hpp>

#include "runtime/graph/loaded_graph.hpp"
#include "runtime/routing/backend.hpp"
#include "runtime/routing/metered_device.hpp"
#include "runtime/routing/scheduler.hpp"

namespace Mln {

/// How one graph runs: as one whole module, or as its parts.
struct Assignment {
  struct Part {
    const Package::GraphModule* module;
    Backend* backend;

    bool operator==(const Part&) const = default;
  };

  std::vector<Part> parts;

  /// The one that it goes by.
  [[nodiscard]] Backend* backend() const { return parts.front().backend; }
  [[nodiscard]] bool is_on_cpu() const;

  bool operator==(const Assignment&) const = default;
};

/// One backend for each graph of an artifact. Until it is made, it is only this description.
struct Variant {
  std::vector<Assignment> assignments;  ///< By graph, as are the other lists.
  std::vector<std::shared_ptr<const LoadedGraph>> loaded;
  /// By the size class of the inputs.
  std::vector<std::map<std::uint64_t, Latency>> latencies;
  std::vector<Failures> failures;
  /// Null unless there is a budget.
  MemoryMeter memory;
  bool is_made = false;
};

/// The variants of one artifact, which all Sessions of a Runtime share. Any thread may use it.
///
/// There is one with every graph on its first usable backend, and for each other backend one that
/// moves to it the graphs which it can run. That reaches each pair of graph and backend, so the
/// other combinations are never made.
class Variants {
 public:
  /// The references must outlive this object.
  Variants(const Package::Contents& contents, const Configuration& configuration, Devices& devices,
           std::vector<M::HostPrimitive> primitives)
      : contents_(contents),
        configuration_(configuration),
        devices_(devices),
        primitives_(std::move(primitives)) {}

  [[nodiscard]] const Configuration& configuration() const { return configuration_; }

  /// For each graph, the variants that can run it, the preferred one first. That one is made, and
  /// its devices are open. Unless `forced` is empty, they are all on that backend.
  ///
  /// Throws as `place_graph`, and why a graph's first backend does not open if none does.
  [[nodiscard]] std::vector<std::vector<Variant*>> plan(std::string_view forced);

  /// Opens each backend, and throws as `Backend::open`. If the graph `can_use_cpu` instead, and the
  /// configuration names no backends, it also throws E3234 for a GPU that is only emulated.
  void open(const Assignment& assignment, bool can_use_cpu) const;

  /// Loads the graph's modules the first time, and again once a device was lost. Their backends
  /// must be open.
  [[nodiscard]] std::shared_ptr<const LoadedGraph> load(Variant& variant, std::size_t graph);
  /// Gives back the device memory of a graph that did not load whole.
  void unload(Variant& variant, std::size_t graph);

  [[nodiscard]] bool is_over_budget(const Variant& variant) const {
    return variant.memory && *variant.memory >= configuration_.memory;
  }

  /// The index of the scheduler's pick among `choices`, which is then made, and whose device has
  /// one more call for the caller to take off. Throws E3235 if all are over the budget.
  [[nodiscard]] std::size_t admit(std::span<Variant* const> choices, std::size_t graph,
                                  std::uint64_t size_class);
  /// For one that takes the place of the preferred one, whatever the cap.
  void make(Variant& variant);
  /// Takes back the making of a variant whose backend turned out to be unusable.
  void abandon(Variant& variant);
  /// Notes that a call took `milliseconds` on `chosen`.
  void record(std::span<Variant* const> choices, const Variant& chosen, std::size_t graph,
              std::uint64_t size_class, double milliseconds);
  /// Notes that the device of `chosen` failed a call.
  void record_failure(Variant& chosen, std::size_t graph);

 private:
  [[nodiscard]] std::vector<Assignment> usable_assignments(const Package::Graph& graph,
                                                           std::string_view forced);
  [[nodiscard]] Backend& backend(const BackendSettings& settings);
  [[nodiscard]] Variant& variant(const std::vector<Assignment>& assignments);

  const Package::Contents& contents_;
  const Configuration& configuration_;
  Devices& devices_;
  std::vector<M::HostPrimitive> primitives_;
  /// For what is slow, so that other Sessions' calls are admitted meanwhile. It guards `backends_`
  /// and what is loaded.
  std::mutex loading_mutex_;
  std::map<std::string, Backend> backends_;
  std::mutex mutex_;
  std::list<Variant> variants_;
};

/// Warns that graphs go elsewhere because `backend` did not open.
void warn_of_unusable(const Backend& backend, const Diagnostic& failure);

}  // namespace Mln
