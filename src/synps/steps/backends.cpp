#include "synps/steps/backends.hpp"

#include <algorithm>

#include "base/device_uri.hpp"
#include "synps/hooks.hpp"
#include "synps/suggestion.hpp"

namespace Synps {
namespace {

constexpr std::string_view kFavorFlag = "iree-stream-partitioning-favor";
constexpr std::string_view kTuningFlag = "iree-codegen-tuning-spec-path";

struct OptionalTarget {
  std::string_view device;
  std::string_view option;
  bool is_built;
};
constexpr OptionalTarget kOptionalTargets[] = {
    {"vulkan", "SYN_ENABLE_VULKAN", SYN_ENABLE_VULKAN != 0},
    {"cuda", "SYN_ENABLE_CUDA", SYN_ENABLE_CUDA != 0}};

bool has_external_driver(const Project& project) {
  return std::ranges::any_of(project.packages(), [](const Package& package) {
    return std::ranges::any_of(package.manifest.facets,
                               [](const Facet& facet) { return facet.domain == Domain::Driver; });
  });
}

/// Each mention of a device, in file order within its kind of table.
std::vector<Placed<std::string>> named_devices(const Deployment& deployment) {
  std::vector<Placed<std::string>> devices;
  for (const Policy& policy : deployment.policies) {
    if (policy.device) devices.push_back(*policy.device);
    const auto flag = policy.flags.find(std::string(Mln::kAlternativesFlag));
    if (flag == policy.flags.end()) continue;
    for (const std::string& name : Mln::split_alternatives(flag->second.value)) {
      devices.push_back({name, flag->second.place});
    }
  }
  for (const Link& link : deployment.links) {
    devices.insert(devices.end(), {link.source.device, link.target.device});
  }
  return devices;
}

void check_devices(const Deployment& deployment, std::vector<std::string> known) {
  known.insert(known.begin(), Mln::kBuiltInBackends.begin(), Mln::kBuiltInBackends.end());
  for (const auto& [name, place] : named_devices(deployment)) {
    if (std::ranges::count(known, name) != 0) continue;
    place.fail(diagnostic(kUnknownDevice, name), suggestion(name, known));
  }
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
  // An external driver's name is in its library, which is not built yet.
  if (!has_external_driver(project)) check_devices(deployment, {});
  for (const Policy& policy : deployment.policies) {
    for (const auto& [key, value] : policy.flags) check_flag(key, value.place, deployment);
  }
  for (const Link& link : deployment.links) {
    for (const auto& [device, ordinal] : {link.source, link.target}) {
      if (ordinal.value != 0 && (device.value == "local" || device.value == "vulkan")) {
        ordinal.place.fail(diagnostic(kOnlyOrdinalZero, device.value),
                           "set `ordinal = 0`, or remove it");
      }
    }
  }
  static_cast<void>(tuning_spec(project));
}

void check_drivers(const Project& project, const Products& products) {
  std::vector<std::string> assets;
  assets.reserve(products.assets.size());
  for (const Asset& asset : products.assets) assets.push_back(asset.name);
  std::vector<std::string> devices;
  for (const BuiltDriver& driver : products.drivers) {
    const Target& target = *driver.target;
    const BuiltDriver& first =
        *std::ranges::find(products.drivers, driver.device, &BuiltDriver::device);
    if (&first != &driver) {
      target.facet->place.fail(
          diagnostic(kDriverNameTaken, first.target->title(), target.title(), driver.device),
          "change the `name` in one of their Modules");
    }
    if (!driver.asset.empty() && std::ranges::count(assets, driver.asset) == 0) {
      target.facet->place.fail(diagnostic(kNoDriverAsset, target.title(), driver.asset),
                               "put the file in `assets/`, or name it in `[assets]`");
    }
    devices.push_back(driver.device);
  }
  check_devices(project.deployment(), devices);
}

void require_compiler_targets(const Deployment& deployment) {
  for (const auto& [device, place] : named_devices(deployment)) {
    for (const auto& [name, option, is_built] : kOptionalTargets) {
      if (device != name || is_built) continue;
      place.fail(diagnostic(kNoSuchTarget, "device", device),
                 message("build PLeX with the CMake option `{}=ON`", option));
    }
  }
  for (const Policy& policy : deployment.policies) {
    const auto flag = policy.flags.find("iree-hal-local-target-device-backends");
    if (flag == policy.flags.end() || flag->second.value == "llvm-cpu") continue;
    flag->second.place.fail(diagnostic(kNoSuchTarget, "backend", flag->second.value),
                            "`local` builds with `llvm-cpu`");
  }
}

std::vector<Mln::Package::Link> direct_links(const Deployment& deployment) {
  std::vector<Mln::Package::Link> links;
  for (const auto& [source, target, transparent_access, unified_memory] : deployment.links) {
    const std::string from = Mln::device_uri(source.device.value, source.ordinal.value);
    const std::string to = Mln::device_uri(target.device.value, target.ordinal.value);
    if (transparent_access || unified_memory) links.push_back({from, to});
    if (unified_memory) links.push_back({to, from});
  }
  return links;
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
