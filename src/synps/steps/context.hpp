#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "synps/build.hpp"
#include "synps/dag/cache.hpp"
#include "synps/dag/scheduler.hpp"
#include "synps/plan.hpp"

namespace Synps {

/// Which of the ready tasks starts first. The graphs' chain is the longest, and encoding comes
/// before code generation because it is what finds a bad checkpoint.
enum class Rank { Fetch, Graph, Encode, Codegen, Orchestration, Native };

/// What the steps of one build share. A `schedule_` function only adds tasks: its arguments must
/// live until the scheduler has run.
struct Context {
  const Installation& installation;
  const Project& project;
  const Plan& plan;
  const BuildOptions& options;
  Console& console;
  Cache cache{build_folder() / "steps", project.folder(),
              [this](const std::string& title, const std::string& reason) {
                if (options.explain) console.status("Stale", title + ": " + reason);
              }};
  Scheduler scheduler{};

  [[nodiscard]] std::filesystem::path build_folder() const { return project.folder() / "build"; }
  [[nodiscard]] std::filesystem::path step_folder(const std::filesystem::path& name) const {
    return build_folder() / "steps" / name;
  }
  Scheduler::TaskId schedule(Rank rank, const std::vector<Scheduler::TaskId>& needs,
                             std::function<void()> work) {
    return scheduler.add(static_cast<int>(rank), needs, std::move(work));
  }
};

}  // namespace Synps
