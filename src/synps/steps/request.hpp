#pragma once

// Steps that hand a JSON request to another process.

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "synps/steps/context.hpp"

namespace Synps {

/// A step that `run_worker` carries out, or another program with the same events.
struct WorkerStep {
  std::filesystem::path folder;
  std::string verb;  ///< With `subject`, its status line. If empty, it has none.
  std::string subject;
  std::string purpose;  ///< Completes "the process that ...".
  Paths inputs;
  std::vector<std::string> program{};  ///< With its arguments. If empty, `synps` itself.
};

/// Runs `step` unless it is up to date, and returns its `result.json`, or null if it has none.
/// `request` gains "output". `resources` are the fields that have no effect on the outputs.
nlohmann::json run_in_worker(Context& context, const WorkerStep& step, nlohmann::json request,
                             const nlohmann::json& resources);

/// For the steps of the graph `name`, which may be any text.
[[nodiscard]] std::string folder_name(const std::string& name);

[[nodiscard]] nlohmann::json read_json(const std::filesystem::path& file);

/// Throws a Diagnostic if a path in `request` is not UTF-8, which JSON cannot carry.
[[nodiscard]] std::string request_text(const nlohmann::json& request);

}  // namespace Synps
