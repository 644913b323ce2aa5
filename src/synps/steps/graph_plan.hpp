#pragma once

#include <nlohmann/json_fwd.hpp>

#include "synps/products.hpp"
#include "synps/steps/code.hpp"

namespace Synps {

/// Only lowers the graphs, in the step that a build shares, and so accepts any valid device. The
/// graph facets are all that `binaries` needs. Once the scheduler has run, `products` has the
/// graphs' signatures and assets, and `plan` is:
///
///     "graphs":     [{"name", "package", "entrypoint", "flags": [IREE flag], "paths": [path]}]
///     "policies":   [pattern], in file order
///     "hooks":      [{"function", "stage": "compile" or "run", "paths": [graph path or route]}]
///     "formats":    ["package:export"] of the codecs that read checkpoints
///     "tuning":     file or null
///     "scheduling": favor or null
///     "links":      [{"source": URI, "target": URI, "transparent_access", "unified_memory"}]
///
/// A path is {"path", "dtype", "codec", "backend": URI, "optimization_barrier", "residency"}, for
/// each module and parameter. A parameter's "codec" is the one that really stores it.
void schedule_graph_plan(Context& context, const std::vector<Binary>& binaries,
                         const Deployment& deployment, Scheduler::TaskId fetched,
                         Products& products, nlohmann::json& plan);

}  // namespace Synps
