#pragma once

#include "synps/steps/context.hpp"
#include "synps/toolchain.hpp"

namespace Synps {

/// A target's graph plugin, Wasm module or provider.
struct Binary {
  const Target* target;
  std::filesystem::path file;
  Paths bundled;
  Scheduler::TaskId linked;
};

/// One step for each source of `target`, and one that links them.
[[nodiscard]] Binary schedule_code(Context& context, const Toolchain& toolchain,
                                   const Target& target);

}  // namespace Synps
