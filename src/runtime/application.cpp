#include "runtime/application.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <mln/error.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

using Kind = Package::Entrypoint::Kind;

constexpr Error kNoMethod{3143, "entrypoint `{}` is the method `{}`, which `{}` does not export"};

}  // namespace

Application::Application(Detail::RuntimeCore& runtime, const std::string& path,
                         std::string_view backend, const WasmEngine& engine, Services& session)
    : artifact_(runtime.artifacts().load(path)),
      engine_(engine),
      session_(session),
      hooks_(*artifact_, engine, session) {
  runtime.check_threads(backend);
  // With no graph, any name would pass.
  if (contents().graphs.empty()) runtime.check_backend(backend);
  Variants& variants = artifact_->variants();
  for (std::vector<Variant*>& choices : variants.plan(backend)) {
    session.raise_if_cancelled();
    const std::size_t index = graphs_.size();
    graphs_.emplace_back(contents().graphs[index], index, variants, std::move(choices), session);
  }
  for (const Package::Wasm& module : contents().wasm) {
    // A hook has an instance of its own.
    if (std::ranges::count(contents().hooks, module.name, &Package::Hook::module) != 0) continue;
    static_cast<void>(instance(module.name));
  }
  for (const Package::Entrypoint& entrypoint : contents().entrypoints) {
    if (entrypoint.kind != Kind::Graph) methods_[entrypoint.name] = find_method(entrypoint);
  }
}

void Application::add_routes(std::vector<Runtime::Session::Route>& routes) const {
  using Route = Runtime::Session::Route;
  for (const RoutedGraph& graph : graphs_) {
    for (const auto& [device, calls, milliseconds] : graph.usage()) {
      auto route = std::ranges::find(routes, device, &Route::device);
      if (route == routes.end()) route = routes.insert(route, Route{device});
      if (calls == 0) continue;
      const double earlier = route->latency_ms * static_cast<double>(route->invocations);
      route->invocations += calls;
      route->latency_ms = (earlier + milliseconds) / static_cast<double>(route->invocations);
    }
  }
}

void Application::restart() {
  instances_.clear();
  hooks_.restart();
}

WasmInstance& Application::instance(const std::string& name) {
  const WasmCode& code = *std::ranges::find(artifact_->wasm(), name, &WasmCode::name);
  return instances_.try_emplace(name, engine_, code, &artifact_->providers(), session_)
      .first->second;
}

std::size_t Application::find_method(const Package::Entrypoint& entrypoint) {
  const std::vector<std::string> methods =
      entrypoint.kind == Kind::Wasm ? instance(entrypoint.module).methods()
                                    : artifact_->providers().named(entrypoint.module).methods();
  const auto method = std::ranges::find(methods, entrypoint.symbol);
  if (method == methods.end()) {
    raise(diagnostic(kNoMethod, entrypoint.name, entrypoint.symbol, entrypoint.module)
              .with_help("export it with ENTRYPOINT or ENTRYPOINTS"));
  }
  return static_cast<std::size_t>(method - methods.begin());
}

std::vector<Buffer> Application::invoke(const Package::Entrypoint& entrypoint, const Buffer& input,
                                        const M::Cancellation& cancellation) {
  // The callee owns its input and may write to it, but the host's is `const`.
  const bool goes_to_graph = entrypoint.kind == Kind::Graph && !hooks_.covers(entrypoint.name);
  Buffer argument =
      goes_to_graph ? typed_clone(input) : hooks_.apply(entrypoint.name, input.clone());
  if (entrypoint.kind == Kind::Graph) {
    const auto name = [](const RoutedGraph& graph) { return graph.graph().name; };
    return std::ranges::find(graphs_, entrypoint.module, name)
        ->run(std::array{std::cref(argument)}, cancellation);
  }
  const std::size_t method = methods_.at(entrypoint.name);
  std::vector<Buffer> results(1);
  if (entrypoint.kind == Kind::Native) {
    results[0] = artifact_->providers().named(entrypoint.module).invoke(method, session_, argument);
    return results;
  }
  try {
    results[0] = instance(entrypoint.module).invoke(method, std::move(argument));
  } catch (...) {
    instances_.erase(entrypoint.module);
    throw;
  }
  return results;
}

std::vector<Buffer> Application::run(RoutedGraph& graph, BufferList inputs,
                                     const M::Cancellation& cancellation) {
  const std::string& route = graph.graph().entrypoint;
  if (inputs.empty() || !hooks_.covers(route)) return graph.run(inputs, cancellation);
  const Buffer first = hooks_.apply(route, inputs.front().get().clone());
  std::vector replaced(inputs.begin(), inputs.end());
  replaced.front() = first;
  return graph.run(replaced, cancellation);
}

}  // namespace Mln
