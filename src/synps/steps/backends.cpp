#include "synps/steps/backends.hpp"

#include <algorithm>

#include "synps/hooks.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

constexpr std::string_view kFavorFlag = "iree-stream-partitioning-favor";
constexpr std::string_view kTuningFlag = "iree-codegen-tuning-spec-path";

bool has_external_driver(const Project& project) {
  return std::ranges::any_of(project.packages(), [](const Package& package) {
    return std::ranges::any_of(package.manifest.facets,
                               [](const Facet& facet) { return facet.domain == Domain::Driver; });
  });
}

void check_device(const Placed<std::string>& device, const Project& project) {
  const std::vector<std::string> built_in{"local", "cuda", "vulkan"};
  // An external driver's name is in its library, which is for another machine.
  if (std::ranges::count(built_in, device.value) != 0 || has_external_driver(project)) return;
  device.place.fail(diagnostic(kUnknownDevice, device.value), suggestion(device.value, built_in));
}

void check_flag(const std::string& key, const Place& place, const Deployment& deployment) {
  const auto refuse = [&](const char* help) { place.fail(diagnostic(kReservedFlag, key), help); };
  // The artifact records each module's CPU level, and `load` relies on it.
  if (key.starts_with("iree-llvmcpu-target-cpu")) {
    refuse("remove it: the build picks the target and its CPU levels");
  }
  if (key == "o" || key == "output-format" || key.starts_with("compile-")) {
    refuse("remove it: the build picks the output");
  }
  if (key == kTuningFlag) refuse("name the spec in `myelin.tuning`, so that its changes are seen");
  if (key == kFavorFlag && deployment.favor) refuse("`scheduling.favor` sets it: keep one of them");
}

}  // namespace

void check_backends(const Project& project) {
  const Deployment& deployment = project.deployment();
  for (const Policy& policy : deployment.policies) {
    if (policy.device) check_device(*policy.device, project);
    for (const auto& [key, value] : policy.flags) check_flag(key, value.place, deployment);
  }
  for (const Link& link : deployment.links) {
    for (const auto& [device, ordinal] : {link.source, link.target}) {
      check_device(device, project);
      if (ordinal.value != 0 && (device.value == "local" || device.value == "vulkan")) {
        ordinal.place.fail(diagnostic(kOnlyOrdinalZero, device.value),
                           "set `ordinal = 0`, or remove it");
      }
    }
  }
  static_cast<void>(tuning_spec(project));
}

void require_compiler_targets(const Deployment& deployment) {
  const auto require = [](const Placed<std::string>& setting, const char* what, const char* built) {
    if (setting.value == built) return;
    setting.place.fail(diagnostic(kNoSuchTarget, what, setting.value),
                       message("its one target is `{}`; `synps inspect` shows the plan", built));
  };
  for (const Policy& policy : deployment.policies) {
    if (policy.device) require(*policy.device, "device", "local");
    for (const auto& [key, value] : policy.flags) {
      if (key == "iree-hal-target-device") require(value, "device", "local");
      if (key == "iree-hal-local-target-device-backends") require(value, "backend", "llvm-cpu");
    }
  }
  for (const Link& link : deployment.links) {
    require(link.source.device, "device", "local");
    require(link.target.device, "device", "local");
  }
}

std::optional<std::filesystem::path> tuning_spec(const Project& project) {
  const std::optional<Reference>& chosen = project.deployment().tuning;
  if (!chosen) return std::nullopt;
  const Manifest& manifest = package_of(*chosen, project).manifest;
  std::vector<std::string> names;
  for (const auto& [name, file] : manifest.tuning_specs) {
    if (names.emplace_back(name) == chosen->name) return file;
  }
  chosen->place.fail(diagnostic(kUnknownTuning, manifest.name, chosen->name),
                     suggestion(chosen->name, names));
}

std::vector<std::string> project_flags(const Project& project) {
  std::vector<std::string> flags;
  if (const std::optional<std::string>& favor = project.deployment().favor) {
    flags.push_back(
        message("--{}={}", kFavorFlag, favor == "min-memory" ? "min-peak-memory" : *favor));
  }
  if (const auto spec = tuning_spec(project)) {
    flags.push_back(message("--{}={}", kTuningFlag, project.spell(*spec)));
  }
  return flags;
}

}  // namespace Synps
