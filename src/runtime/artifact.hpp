#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <mln/package.hpp>
#include <mlrt/graphrt.hpp>

#include "runtime/native/provider.hpp"
#include "runtime/wasm/engine.hpp"

namespace Mln {

/// What the Sessions of one Runtime share of a `.mln`: the mapping, the providers with their
/// instances, and the compiled code. Any thread may use it.
class Artifact {
 public:
  /// Throws Diagnostic E3605 if the file is for another platform.
  explicit Artifact(Package::File file);

  [[nodiscard]] const Package::File& file() const { return file_; }
  [[nodiscard]] const Package::Contents& contents() const { return file_.contents(); }
  [[nodiscard]] const ProviderSet& providers() const { return providers_; }
  [[nodiscard]] const std::vector<WasmCode>& wasm() const { return wasm_; }

  /// `module`, which is one of `graph`'s, on `device`. It is loaded the first time.
  [[nodiscard]] M::Program program(const Package::Graph& graph, const Package::GraphModule& module,
                                   const std::shared_ptr<M::Device>& device);

 private:
  Package::File file_;
  ProviderSet providers_;
  std::vector<WasmCode> wasm_;
  std::mutex mutex_;
  std::map<std::pair<const Package::GraphModule*, std::string>, M::Program> programs_;
};

}  // namespace Mln
