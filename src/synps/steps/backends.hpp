#pragma once

// The devices that the root project names, and what it passes to IREE beside its policies' flags.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "synps/products.hpp"
#include "synps/project.hpp"

namespace Synps {

/// Throws E310 for a device that is neither built in nor an external driver's, E311 for a link's
/// bad ordinal, and E313 for a flag that the build must set itself.
void check_backends(const Project& project);

/// Once the drivers have been asked: throws E310 for a device that none of them has, E315 if two
/// have the same, and E316 if one's asset is missing.
void check_drivers(const Project& project, const Products& products);

/// Throws E312 if the project names a device whose target this build of PLeX leaves out.
void require_compiler_targets(const Deployment& deployment);

/// The directions in which `[[topology.links]]` spare a transfer.
[[nodiscard]] std::vector<Mln::Package::Link> direct_links(const Deployment& deployment);

/// The file that `myelin.tuning` names. Throws E197 or E314 if there is none.
[[nodiscard]] std::optional<std::filesystem::path> tuning_spec(const Project& project);

/// The IREE flags of `[scheduling]` and of the tuning spec, for every graph.
[[nodiscard]] std::vector<std::string> project_flags(const Project& project);

}  // namespace Synps
