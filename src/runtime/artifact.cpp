#include "runtime/artifact.hpp"

#include <utility>

#include <mln/error.hpp>

#include "runtime/native/primitives.hpp"

namespace Mln {
namespace {

constexpr Error kOtherPlatform{3605, "the artifact is for `{}`, and this machine is `{}`"};

Package::File for_this_platform(Package::File file) {
  const std::string& platform = file.contents().requirements.platform;
  if (!platform.empty() && platform != Package::host_platform()) {
    raise(diagnostic(kOtherPlatform, platform, Package::host_platform())
              .with_help("build it again on this platform"));
  }
  return file;
}

}  // namespace

Artifact::Artifact(Package::File file, const Configuration& configuration, Devices& devices)
    : file_(for_this_platform(std::move(file))),
      providers_(contents().providers, contents().assets),
      variants_(contents(), configuration, devices,
                host_primitives(providers_, devices.threads())) {
  for (const Package::Wasm& module : contents().wasm) {
    wasm_.emplace_back(module, configuration.wasm_memory.value_or(WasmCode::kDefaultMemoryLimit));
  }
  providers_.start();
}

}  // namespace Mln
