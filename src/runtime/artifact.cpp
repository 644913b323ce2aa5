#include "runtime/artifact.hpp"

#include <mln/error.hpp>

#include "runtime/graph/program.hpp"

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

Artifact::Artifact(Package::File file)
    : file_(for_this_platform(std::move(file))),
      providers_(contents().providers, contents().assets) {
  for (const Package::Wasm& module : contents().wasm) wasm_.emplace_back(module);
  providers_.start();
}

M::Program Artifact::program(const Package::Graph& graph, const Package::GraphModule& module,
                             const std::shared_ptr<M::Device>& device) {
  const std::scoped_lock lock(mutex_);
  const std::pair key(&module, device->info().uri());
  auto found = programs_.find(key);
  if (found == programs_.end()) {
    found = programs_.emplace(key, load_program(graph, module, device)).first;
  }
  return found->second;
}

}  // namespace Mln
