#pragma once

#include "synps/steps/context.hpp"

namespace Synps {

/// A target's graph plugin, Wasm module, provider or driver.
struct Binary {
  const Target* target;
  std::filesystem::path file;
  Paths bundled;
  Scheduler::TaskId linked;
  /// What it may load when it runs. A change to one of these leaves `file` as it is.
  Paths libraries{};
};

/// Compiles and links each of the plan's targets, after the facets that it uses, and writes
/// `build/compile_commands.json` at once. Returns one Binary for each of `plan.targets` that is not
/// prebuilt.
[[nodiscard]] std::vector<Binary> schedule_code(Context& context);

/// Likewise for the graph facets alone, and with no such file.
[[nodiscard]] std::vector<Binary> schedule_plugins(Context& context);

}  // namespace Synps
