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

/// The Runtime's code is linked into `synps`.
Paths runtime_libraries(const Context& context) {
  return {context.installation.synps, context.installation.libraries / "myelin/libwasmtime.so"};
}

Json describe(const Project& project, const Target& target, const fs::path& code,
              const Paths& bundled) {
  Json described{{"name", target.id()}, {"code", project.spell(code)}, {"bundled", Json::array()}};
  for (const fs::path& library : bundled) described["bundled"].push_back(project.spell(library));
  return described;
}

Json describe(const Project& project, const BuiltModule& module) {
  Json described = describe(project, *module.target, module.code, module.bundled);
  if (!module.precompiled.empty()) described["precompiled"] = project.spell(module.precompiled);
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
      module.exports = {exports.at("object_name"), exports.at("methods"), exports.at("primitives")};
    } else if (is_public(*module.target, context.project)) {
      module.exports = foreign_exports(context, module);
    }
  }
}

void identify(Context& context, BuiltDriver& driver) {
  const std::string title = driver.target->title();
  WorkerStep step{driver.code.parent_path().parent_path() / "identify", "", "device of " + title,
                  "loads " + title, runtime_libraries(context)};
  step.inputs.push_back(driver.code);
  step.inputs.insert(step.inputs.end(), driver.bundled.begin(), driver.bundled.end());
  const Json request{
      {"command", "identify"},
      {"driver", describe(context.project, *driver.target, driver.code, driver.bundled)}};
  const Json result = run_in_worker(context, step, request, {});
  driver.device = result.at("device");
  driver.asset = result.at("asset");
}

void schedule_drivers(Context& context, const std::vector<Binary>& binaries, Products& products) {
  for (const Binary& binary : binaries) {
    if (binary.target->facet->domain != Domain::Driver) continue;
    const std::size_t index = products.drivers.size();
    products.drivers.push_back({binary.target, binary.file, binary.bundled});
    if (context.plan.is_cross_build()) continue;
    context.schedule(Rank::Native, {binary.linked},
                     [&, index] { identify(context, products.drivers[index]); });
  }
}

}  // namespace

void schedule_modules(Context& context, const std::vector<Binary>& binaries, Products& products) {
  schedule_drivers(context, binaries, products);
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
