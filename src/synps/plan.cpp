#include "synps/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/cpu_level.hpp"
#include "synps/entrypoints.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;

constexpr Error kUnreachableToolchain{123, "no facet can get toolchain `{}`"};

constexpr const char* kTripleFlag = "iree-llvmcpu-target-triple";

ToolchainChoice choice_for(const Project& project, const Target& target,
                           std::string_view architecture) {
  return choose_toolchain(*target.facet, architecture, project.root().manifest.toolchains,
                          target.package->manifest.toolchains);
}

/// The one machine that the manifest speaks of, else this one. A table that is labelled with an
/// architecture does not decide it, unless a facet asks for that table.
std::string deployment_architecture(const Project& project, const Plan& plan,
                                    ToolchainFinder& finder) {
  std::string chosen;
  std::string chooser;
  const auto note = [&](const std::string& architecture, const std::string& name,
                        const Place& place) {
    if (architecture.empty() || architecture == chosen) return;
    if (!is_deployable(architecture)) {
      place.fail(diagnostic(kTargetUnavailable, architecture, "the Runtime does not exist for it"),
                 "native code is for x86_64 or aarch64");
    }
    if (!chosen.empty()) {
      place.fail(diagnostic(kWrongMachine, name, architecture, message("what `{}` builds", chooser),
                            chosen),
                 "an artifact is for one machine; another takes another manifest");
    }
    chosen = architecture;
    chooser = name;
  };
  for (const ToolchainTable& table : project.root().manifest.toolchains) {
    if (table.triple && table.name == message("{}.native", language_name(*table.language))) {
      note(finder.declared_architecture(table), table.name, table.place);
    }
  }
  for (const std::vector<Target>* list : {&plan.targets, &plan.libraries}) {
    for (const Target& target : *list) {
      if (!target.facet->is_deployed()) continue;
      if (const ToolchainTable* table = choice_for(project, target, "").table) {
        note(finder.declared_architecture(*table), table->name, table->place);
      }
    }
  }
  for (const Policy& policy : project.deployment().policies) {
    const auto flag = policy.flags.find(kTripleFlag);
    if (flag != policy.flags.end()) {
      note(architecture_of(flag->second.value), flag->first, policy.place);
    }
  }
  return chosen.empty() ? std::string(Mln::host_architecture()) : chosen;
}

/// A mistyped domain or architecture reads as a label, and would otherwise have no effect.
void warn_of_unreachable_tables(const Project& project) {
  std::set<std::string> selectors{"*",      "graph",  "orchestration", "native",
                                  "driver", "x86_64", "aarch64",       "wasm32"};
  std::set<std::string> named;
  for (const Package& package : project.packages()) {
    for (const Facet& facet : package.manifest.facets) {
      selectors.insert(facet.name);
      named.insert(facet.toolchain.value + ".");
    }
  }
  for (const ToolchainTable& table : project.root().manifest.toolchains) {
    const auto nearest = named.lower_bound(table.name + ".");
    const bool leads_to_a_name = nearest != named.end() && nearest->starts_with(table.name + ".");
    const auto stray = std::ranges::find_if(
        table.selectors, [&](const std::string& part) { return !selectors.contains(part); });
    if (table.is_only_a_parent || leads_to_a_name || stray == table.selectors.end()) continue;
    Mln::warn(diagnostic(kUnreachableToolchain, table.name)
                  .with_location(table.place.excerpt())
                  .with_help(suggestion(*stray, {selectors.begin(), selectors.end()})));
  }
}

void root_in_sysroot(const Project& project, const Toolchain& toolchain,
                     std::vector<Placed<fs::path>>& folders) {
  for (auto& [folder, place] : folders) {
    if (folder.is_absolute()) continue;
    folder = (toolchain.sysroot(project.folder()) / folder).lexically_normal();
    if (!fs::is_directory(folder)) {
      place.fail(diagnostic(kAbsentPath, folder),
                 "a leading `=` stands for the sysroot, which a toolchain's `--sysroot` flag sets");
    }
  }
}

}  // namespace

Plan::Plan(const Project& project) {
  for (Target& target : plan_targets(project)) {
    (target.is_library ? libraries : targets).push_back(std::move(target));
  }
  onnx.package = &project.root();
  bool has_onnx = false;
  for (const auto& [graph, model] : project.deployment().models) {
    if (!model.is_onnx()) continue;
    onnx_facet.place = model.place;
    has_onnx = true;
  }
  entry = &entry_target(project, targets, has_onnx ? &onnx : nullptr);

  warn_of_unreachable_tables(project);
  ToolchainFinder finder(project.folder());
  architecture = deployment_architecture(project, *this, finder);
  for (std::vector<Target>* list : {&targets, &libraries}) {
    for (Target& target : *list) {
      std::string machine = architecture;
      if (target.facet->domain == Domain::Graph) machine = Mln::host_architecture();
      if (target.facet->domain == Domain::Orchestration) machine = kWasmArchitecture;
      target.toolchain = finder.find(choice_for(project, target, machine), *target.facet, machine);
      root_in_sysroot(project, target.toolchain, target.settings.includes);
      root_in_sysroot(project, target.toolchain, target.settings.library_directories);
    }
  }
}

bool Plan::is_cross_build() const {
  return architecture != Mln::host_architecture();
}

std::vector<std::string> Plan::cpu_levels(bool release) const {
  const auto levels = Mln::cpu_levels_of(architecture);
  if (release) return {levels.begin(), levels.end()};
  return {std::string(is_cross_build() ? levels.front() : Mln::best_cpu_level())};
}

Words Plan::with_target_triple(Words flags) const {
  const std::string option = message("--{}=", kTripleFlag);
  const auto is_triple = [&](const std::string& flag) { return flag.starts_with(option); };
  if (is_cross_build() && std::ranges::none_of(flags, is_triple)) {
    flags.push_back(option + architecture + "-unknown-linux-gnu");
  }
  return flags;
}

}  // namespace Synps
