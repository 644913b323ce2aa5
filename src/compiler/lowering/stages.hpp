#pragma once

// IREE cannot compile one module for devices that do not share their memory. So a graph that is
// spread over several is cut into stages, each a function of one device's module.

#include <cstddef>
#include <string>
#include <vector>

#include "compiler/lowering/placement.hpp"
#include "compiler/lowering/trace.hpp"

namespace Mln::Compiler {

struct Stage {
  std::string device;
  /// Its inputs are the graph's, or results of earlier stages.
  Trace trace;
  /// The number of each of its inputs and results, as in `Package::Stage`.
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> results;
};

/// In the order in which they run. Every operation joins the first stage of its device that comes
/// after its operands, so that branches do not multiply the stages.
[[nodiscard]] std::vector<Stage> cut_into_stages(const Trace& trace, const Placement& placement);

}  // namespace Mln::Compiler
