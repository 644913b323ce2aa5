#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/lowering/trace.hpp"
#include "compiler/policies.hpp"

namespace Mln::Compiler {

/// Where the policies put one graph.
///
/// A graph on an external device is CPU code too, and its driver takes over the kernel primitives.
/// So one module serves the CPU and every external device.
class Placement {
 public:
  /// `paths` and `traces` are those of the graph, and `policies` must outlive this object. Throws
  /// E312 if it is on two external devices, or on a device that the list of alternatives lacks.
  Placement(const std::string& graph, const std::set<std::string>& paths,
            std::span<const Trace> traces, const Policies& policies);

  /// The URIs of the ways to run the graph, in the order of preference. Each runs all of it, except
  /// the first of `parts`, which stands for them together.
  [[nodiscard]] const std::vector<std::string>& alternatives() const { return alternatives_; }

  /// The URIs of the devices that the policies spread it over, GPUs first. Empty if that is one.
  [[nodiscard]] const std::vector<std::string>& parts() const { return parts_; }

  /// The URI of the device whose module has the operations at `path`.
  [[nodiscard]] std::string device_of(std::string_view path) const;

  /// Whether an external device may run its CPU code.
  [[nodiscard]] bool may_use_driver() const;

  /// The name by which CPU code at `path` calls the kernel primitive `name`.
  [[nodiscard]] std::string kernel_name(const std::string& name, std::string_view path) const;

 private:
  void find_external_device(const std::string& graph, const std::set<std::string>& paths);
  [[nodiscard]] std::vector<std::string> assigned_devices(const std::string& graph,
                                                          std::span<const Trace> traces) const;
  void list_alternatives(const std::string& graph, const std::vector<std::string>& assigned,
                         std::string_view list);

  const Policies* policies_;
  std::string host_;  // runs the paths that are on no GPU
  std::vector<std::string> alternatives_;
  std::vector<std::string> parts_;
};

}  // namespace Mln::Compiler
