#pragma once

#include <vector>

#include "synps/products.hpp"

namespace Synps {

/// Every asset of the artifact, sorted by name: those that graphs made, the root's asset folder,
/// `[assets]` and the `model_files` of `targets`. The sources of `deployment` have been fetched.
[[nodiscard]] std::vector<Asset> collect_assets(const Project& project,
                                                const Deployment& deployment,
                                                const std::vector<Target>& targets,
                                                const Products& products);

}  // namespace Synps
