#include <mlrt/host_primitive.hpp>

#include "mlrt/graphrt/errors.hpp"

namespace M {
namespace {

void raise_if_error(const char* error) {
  if (error != nullptr) Mln::raise(GraphRT::kPrimitiveFailed, error);
}

void finish_promise(void* target, const char* error) {
  const std::unique_ptr<Promise<Done>> promise(static_cast<Promise<Done>*>(target));
  promise->fulfil([&] {
    raise_if_error(error);
    return Done{};
  });
}

}  // namespace

HostPrimitive c_host_primitive(std::string name, Arity arity, CHostFunction function,
                               void* user_data, std::shared_ptr<ThreadPool> pool) {
  const HostPrimitive::Run run = [=](const mlrt_host_call& call) {
    raise_if_error(function(&call, user_data));
  };
  return {std::move(name), arity, run, std::move(pool)};
}

HostPrimitive c_host_primitive(std::string name, Arity arity, CAsyncHostFunction function,
                               void* user_data) {
  const HostPrimitive::Start start = [=](const mlrt_host_call& call) {
    auto promise = std::make_unique<Promise<Done>>();
    AsyncValue<Done> value = promise->value();
    function(&call, user_data, {finish_promise, promise.release()});
    return value;
  };
  return {std::move(name), arity, start};
}

}  // namespace M
