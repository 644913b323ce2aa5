#include "runtime/route_hooks.hpp"

#include <algorithm>
#include <utility>

#include <mln/error.hpp>

namespace Mln {
namespace {

constexpr Error kNoForward{3145, "the hook `{}` on `{}` exports no `forward`"};

}  // namespace

RouteHooks::RouteHooks(const Artifact& artifact, const WasmEngine& engine, Services& session)
    : artifact_(artifact), engine_(engine), session_(session) {
  for (const Package::Hook& hook : artifact.contents().hooks) {
    start(entries_.emplace_back(Entry{&hook}));
  }
}

void RouteHooks::start(Entry& entry) {
  const WasmCode& code = *std::ranges::find(artifact_.wasm(), entry.hook->module, &WasmCode::name);
  auto instance = std::make_unique<WasmInstance>(engine_, code, &artifact_.providers(), session_);
  const std::vector<std::string> methods = instance->methods();
  entry.method = std::ranges::find(methods, "forward") - methods.begin();
  if (entry.method == methods.size()) raise(kNoForward, entry.hook->module, entry.hook->route);
  entry.instance = std::move(instance);
}

void RouteHooks::restart() {
  for (Entry& entry : entries_) entry.instance.reset();
}

bool RouteHooks::covers(std::string_view route) const {
  return std::ranges::any_of(entries_,
                             [&](const Entry& each) { return each.hook->route == route; });
}

Buffer RouteHooks::apply(std::string_view route, Buffer input) {
  for (Entry& entry : entries_) {
    if (entry.hook->route != route || entry.is_running) continue;
    // Already while it starts, since its constructors may invoke the route too.
    entry.is_running = true;
    try {
      if (!entry.instance) start(entry);
      input = entry.instance->invoke(entry.method, std::move(input));
    } catch (...) {
      entry.is_running = false;
      entry.instance.reset();
      throw;
    }
    entry.is_running = false;
  }
  return input;
}

}  // namespace Mln
