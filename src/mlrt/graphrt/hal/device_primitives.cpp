#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/primitives.hpp"

namespace M::GraphRT::Hal {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

DeviceHandle* get_device(Host& host, U32 index) {
  return index == 0 ? host.device_handle() : nullptr;
}

AllocatorHandle* get_allocator(Host& host, DeviceHandle&) {
  return host.allocator_handle();
}

std::tuple<bool, std::int64_t> query(Host& host, DeviceHandle&, Bytes& category, Bytes& key) {
  const auto answer = host.device().query(category.text(), key.text());
  return {answer.has_value(), answer.value_or(0)};
}

Ref<ExecutableHandle> create_executable(Host& host, DeviceHandle&, Affinity, Bytes& format,
                                        Bytes& code, Bytes* constants) {
  if (!code.buffer.is_read_only()) raise_unsupported("device code that is made at run time");
  std::vector<U32> words;
  if (constants != nullptr) {
    words.resize(constants->buffer.size() / sizeof(U32));
    constants->buffer.read(
        0, {reinterpret_cast<std::uint8_t*>(words.data()), words.size() * sizeof(U32)});
  }
  return make<ExecutableHandle>(host.shared().executable(format.text(), code.buffer, words));
}

U64 look_up_function(ExecutableHandle& code, Bytes& name) {
  if (name.looked_up_in == &code.executable) return name.lookup_result;
  const auto function = code.executable.find_function(name.text());
  if (!function) raise_failed(Mln::message("its device code has no function `{}`", name.text()));
  if (name.buffer.is_read_only()) name.looked_up_in = &code.executable;
  return name.lookup_result = *function;
}

}  // namespace

void add_device_primitives(PrimitiveRegistry& registry) {
  registry.add("hal.devices.count", native([] { return U32{1}; }));
  registry.add<get_device>("hal.devices.get");
  registry.add<get_allocator>("hal.device.allocator");
  registry.add<query>("hal.device.query.i64");
  registry.add<create_executable>("hal.executable.create");
  registry.add<look_up_function>("hal.executable.lookup.function");
}

}  // namespace M::GraphRT::Hal
