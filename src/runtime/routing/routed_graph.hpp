#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/graph/runner.hpp"
#include "runtime/routing/variants.hpp"

namespace Mln {

/// One Session's way to call a graph, on whichever variant the scheduler picks.
class RoutedGraph {
 public:
  /// What one device has done.
  struct Usage {
    std::string device;
    std::uint64_t calls = 0;
    double milliseconds = 0;
  };

  /// For `graph`, which is number `index` of `variants`, and the `choices` that `plan` gave for it.
  /// Gets the first usable one ready. The references must outlive this object.
  RoutedGraph(const Package::Graph& graph, std::size_t index, Variants& variants,
              std::vector<Variant*> choices, Services& session);

  [[nodiscard]] const Package::Graph& graph() const { return *graph_; }
  /// Of each device that the graph has been made ready on.
  [[nodiscard]] std::vector<Usage> usage() const;

  /// As `GraphRunner::run`. Throws E3235 at the memory budget.
  [[nodiscard]] std::vector<Buffer> run(BufferList inputs, const M::Cancellation& cancellation);

 private:
  struct Route {
    std::unique_ptr<GraphRunner> runner;
    std::vector<Usage> usage;  // by part, once the first runner is made
    double last_milliseconds = 0;
    std::vector<const M::Device*> gpus;  // which `runner` keeps alive

    /// Not if a device was lost: it must be opened anew.
    [[nodiscard]] bool is_ready() const;
  };

  [[nodiscard]] const Assignment& assignment(std::size_t choice) const {
    return choices_[choice]->assignments[index_];
  }
  [[nodiscard]] Backend& backend(std::size_t choice) const { return *assignment(choice).backend(); }
  [[nodiscard]] bool can_use_cpu() const;
  /// False if its device does not open or cannot load the graph, and then it is no longer a choice.
  /// The only one left throws instead.
  [[nodiscard]] bool prepare(std::size_t choice);
  void prepare_first();
  [[nodiscard]] std::vector<Buffer> schedule(BufferList inputs,
                                             const M::Cancellation& cancellation);
  [[nodiscard]] std::vector<Buffer> run_on(Route& route, BufferList inputs,
                                           const M::Cancellation& cancellation) const;

  const Package::Graph* graph_;
  std::size_t index_;
  Variants* variants_;
  Services* session_;
  std::vector<Variant*> choices_;
  std::vector<Route> routes_;  // one for each choice
  /// Whether there is nothing to decide, and nobody who asks how busy the device is.
  bool is_direct_;
};

}  // namespace Mln
