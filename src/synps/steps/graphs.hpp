#pragma once

#include "synps/products.hpp"
#include "synps/steps/code.hpp"

namespace Synps {

/// Lowers the graphs of the plugins among `binaries`, then compiles each and encodes its weights.
/// Fills in `products.graphs`, and adds the assets that graphs make.
void schedule_graphs(Context& context, const std::vector<Binary>& binaries,
                     const Deployment& deployment, Scheduler::TaskId fetched, Products& products);

}  // namespace Synps
