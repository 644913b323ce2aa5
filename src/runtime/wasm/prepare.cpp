#include "runtime/wasm/prepare.hpp"

#include <algorithm>
#include <optional>

#include <mln/error.hpp>
#include <mlrt/graphrt.hpp>

#include "runtime/native/primitives.hpp"
#include "runtime/native/provider.hpp"
#include "runtime/wasm/instance.hpp"

namespace Mln {
namespace {

constexpr Error kNoSession{3821, "a constructor that runs during the build cannot use a Session"};
constexpr Error kTwoTypes{3822, "`{}` exports the method `{}` of two types"};

class NoSession final : public Services {
 public:
  Buffer asset(std::string_view) override { raise(kNoSession); }
  Buffer state(std::string_view, std::size_t, const Buffer&) override { raise(kNoSession); }
  std::vector<Buffer> run_graph(std::string_view, BufferList) override { raise(kNoSession); }
  void emit(const Buffer&, std::size_t) override { raise(kNoSession); }
  std::vector<std::string> devices() override { raise(kNoSession); }
  void cancel() noexcept override {}
  void raise_if_cancelled() const override {}
};

Exports exports_of(auto& module, const std::string& name) {
  Exports exports{.methods = module.methods()};
  for (const std::string& method : exports.methods) {
    if (std::ranges::count(exports.methods, method) == 1) continue;
    raise(diagnostic(kTwoTypes, name, method)
              .with_help("use ENTRYPOINT or ENTRYPOINTS for one type in each facet"));
  }
  // Asking constructs the object, so only ask if an entrypoint will be named after it.
  if (exports.methods.size() > 1) exports.object_name = module.object_name(0);
  return exports;
}

}  // namespace

Package::Payload precompile_wasm(const Package::Wasm& wasm) {
  return WasmEngine(WasmEngine::Purpose::Precompile).compile(wasm);
}

Exports wasm_exports(const Package::Wasm& wasm, const std::vector<Package::Provider>* providers) {
  const std::vector<Package::NamedFile> no_assets;
  std::optional<ProviderSet> loaded;
  if (providers != nullptr) loaded.emplace(*providers, no_assets);
  const WasmEngine engine;
  const WasmCode code(wasm);
  NoSession session;
  WasmInstance instance(engine, code, loaded ? &*loaded : nullptr, session);
  return exports_of(instance, wasm.name);
}

Exports provider_exports(const Package::Provider& provider) {
  const std::vector<Package::NamedFile> no_assets;
  const NativeProvider loaded(provider, no_assets);
  Exports exports = exports_of(loaded, provider.name);
  for (const mln_native_function& function : loaded.functions()) {
    if (!is_primitive(function)) continue;
    exports.primitives[message("{}.{}", function.module, function.name)] = function.kinds;
  }
  return exports;
}

void check_host_primitives(const Package::Graph& graph,
                           const std::map<std::string, std::string>& primitives) {
  std::vector<M::HostPrimitive> declared;
  declared.reserve(primitives.size());
  for (const auto& [name, kinds] : primitives) declared.push_back(declared_primitive(name, kinds));
  try {
    for (const Package::GraphModule& module : graph.modules) {
      M::verify_bytecode(module.bytecode.bytes(), declared);
    }
  } catch (const Diagnostic& failure) {
    const std::string fix = "a native facet supplies it with PUBLISH_PRIMITIVE";
    raise(failure.with_location(message("graph `{}`", graph.name))
              .with_help(failure.help().empty() ? fix : fix + "; " + failure.help()));
  }
}

}  // namespace Mln
