#include "synps/steps/modules.hpp"

#include <nlohmann/json.hpp>

#include "synps/steps/foreign_exports.hpp"
#include "synps/steps/request.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

bool is_wasm(const BuiltModule& module) {
  return module.target->facet->domain == Domain::Orchestration;
}

Paths runtime_libraries(const Context& context) {
  const fs::path& folder = context.installation.libraries;
  return {folder / "libmln_runtime.so", folder / "libwasmtime.so"};
}

Json describe(const Project& project, const BuiltModule& module) {
  Json described{{"name", module.target->id()},
                 {"code", project.spell(module.code)},
                 {"bundled", Json::array()}};
  if (!module.precompiled.empty()) described["precompiled"] = project.spell(module.precompiled);
  for (const fs::path& library : module.bundled) {
    described["bundled"].push_back(project.spell(library));
  }
  return described;
}

void precompile(Context& context, const BuiltModule& module) {
  const std::string title = module.target->title();
  WorkerStep step{module.precompiled.parent_path(), "Precompiling", title, "precompiles " + title,
                  runtime_libraries(context)};
  step.inputs.push_back(module.code);
  run_in_worker(context, step,
                {{"command", "precompile"}, {"wasm", describe(context.project, module)}}, {});
}

/// This machine cannot load the providers of another.
bool is_loadable(const Context& context, const BuiltModule& module) {
  return is_wasm(module) || !context.plan.is_cross_build();
}

void learn_exports(Context& context, std::vector<BuiltModule>& modules) {
  WorkerStep step{context.step_folder("exports"), "", "entrypoints",
                  "loads the orchestration and the providers", runtime_libraries(context)};
  Json request{{"command", "exports"},
               {"wasm", Json::array()},
               {"providers", Json::array()},
               {"check_imports", !context.plan.is_cross_build()}};
  for (const BuiltModule& module : modules) {
    if (!is_loadable(context, module)) continue;
    request[is_wasm(module) ? "wasm" : "providers"].push_back(describe(context.project, module));
    step.inputs.push_back(module.code);
    step.inputs.insert(step.inputs.end(), module.bundled.begin(), module.bundled.end());
  }
  const Json result = run_in_worker(context, step, request, {});
  for (BuiltModule& module : modules) {
    if (is_loadable(context, module)) {
      const Json& exports = result.at(module.target->id());
      module.exports = {exports.at("object_name"), exports.at("methods")};
    } else if (is_public(*module.target, context.project)) {
      module.exports = foreign_exports(context, module);
    }
  }
}

}  // namespace

void schedule_modules(Context& context, const std::vector<Binary>& binaries, Products& products) {
  std::vector<Scheduler::TaskId> needs;
  for (const Binary& binary : binaries) {
    const Domain domain = binary.target->facet->domain;
    if (domain == Domain::Graph || domain == Domain::Driver) continue;
    BuiltModule module{.target = binary.target, .code = binary.file, .bundled = binary.bundled};
    needs.push_back(binary.linked);
    // Wasmtime's wheel compiles only for its own architecture.
    if (is_wasm(module) && !context.plan.is_cross_build()) {
      module.precompiled = binary.file.parent_path().parent_path() / "precompile/module.cwasm";
      needs.push_back(context.schedule(Rank::Orchestration, {binary.linked},
                                       [&context, module] { precompile(context, module); }));
    }
    if (!is_loadable(context, module) && is_public(*module.target, context.project)) {
      static_cast<void>(find_emulator(*module.target));  // Fails now, not after the compiles.
    }
    products.modules.push_back(module);
  }
  if (needs.empty()) return;
  context.schedule(Rank::Orchestration, needs, [&] { learn_exports(context, products.modules); });
}

}  // namespace Synps
