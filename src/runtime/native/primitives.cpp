#include "runtime/native/primitives.hpp"

#include <algorithm>

#include "runtime/portable/encoding.hpp"

namespace Mln {
namespace {

mln_native_value address_of(const void* object) {
  return {reinterpret_cast<std::uintptr_t>(object), 0};
}

void deliver(void* target, const mln_native_diagnostic* failure) {
  const std::unique_ptr<M::Promise<M::Done>> promise(static_cast<M::Promise<M::Done>*>(target));
  promise->fulfil([&] {
    if (failure != nullptr) raise(from_native(*failure));
    return M::Done{};
  });
}

M::HostPrimitive::Run synchronous(const ProviderSet::Binding& binding) {
  return [&binding](const mlrt_host_call& call) {
    const mln_native_value argument = address_of(&call);
    binding.provider->call_primitive(*binding.function, &argument);
  };
}

M::HostPrimitive::Start asynchronous(const ProviderSet::Binding& binding) {
  return [&binding](const mlrt_host_call& call) {
    auto promise = std::make_unique<M::Promise<M::Done>>();
    M::AsyncValue<M::Done> value = promise->value();
    const mln_native_sink sink{deliver, promise.get()};
    const mln_native_value arguments[] = {address_of(&call), address_of(&sink)};
    binding.provider->call_primitive(*binding.function, arguments);
    // NOLINTNEXTLINE(bugprone-unused-return-value): `deliver` owns it, as the call did not fail.
    promise.release();
    return value;
  };
}

}  // namespace

M::HostPrimitive declared_primitive(std::string name, std::string_view kinds) {
  M::HostPrimitive primitive{std::move(name)};
  const auto count = [&](char kind) -> std::size_t { return std::ranges::count(kinds, kind); };
  if (count(MLN_NATIVE_ANY_OPERANDS) == 0) {
    primitive.arity = {count(MLN_NATIVE_INPUT), count(MLN_NATIVE_OUTPUT)};
  }
  return primitive;
}

std::vector<M::HostPrimitive> host_primitives(const ProviderSet& providers, std::size_t threads) {
  std::vector<M::HostPrimitive> primitives;
  std::shared_ptr<M::ThreadPool> pool;
  for (const auto& [name, binding] : providers.functions()) {
    if (!is_primitive(*binding.function)) continue;
    M::HostPrimitive& added =
        primitives.emplace_back(declared_primitive(name, binding.function->kinds));
    if (binding.function->kinds[0] == MLN_NATIVE_ASYNC) {
      added.body = asynchronous(binding);
      continue;
    }
    if (!pool) pool = std::make_shared<M::ThreadPool>(threads);
    added.body = synchronous(binding);
    added.pool = pool;
  }
  return primitives;
}

}  // namespace Mln
