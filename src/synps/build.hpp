#pragma once

#include <cstdint>
#include <filesystem>

#include "synps/console.hpp"
#include "synps/installation.hpp"

namespace Synps {

struct BuildOptions {
  bool release = false;
  bool offline = false;
  bool locked = false;
  bool explain = false;
  unsigned jobs = 1;
  std::uint64_t weight_memory_mib = 2048;
};

/// Brings `build/<name>.mln` beside `manifest` up to date, and returns its path. Builds of one
/// project take turns, and one that fails leaves the earlier artifact as it was.
std::filesystem::path build(const std::filesystem::path& manifest, const BuildOptions& options,
                            const Installation& installation, Console& console);

/// Deletes `build/` beside `manifest`.
void clean(const std::filesystem::path& manifest, Console& console);

}  // namespace Synps
