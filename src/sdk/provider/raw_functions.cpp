// PUBLISH_RAW, and the numbered buffers that it works with.

#include <mln/sdk/native/provider.hpp>

#include "sdk/guest/hosted/call_scope.hpp"
#include "sdk/provider/library.hpp"

namespace Mln::Sdk::Native {
namespace {

using Mln::Detail::BufferAccess;

constexpr std::uint32_t kReadOnly = 1102;

/// Only the context of a raw call has `user_data`.
CallScope& scope(void* user_data) {
  return user_data != nullptr ? *static_cast<CallScope*>(user_data) : CallScope::current();
}

std::uint8_t* writable_data(Buffer& buffer) {
  try {
    buffer.write({});
  } catch (const Diagnostic& failure) {
    if (failure.number() != kReadOnly) throw;
    buffer = buffer.clone();
  }
  return const_cast<std::uint8_t*>(bytes_of(buffer).data());
}

std::uint64_t call_raw(void (*body)(Context*, Call*), const mln_native_value* arguments) {
  CallScope& held = CallScope::current();
  const auto kinds = Detail::incoming<std::string_view>(arguments[0]);
  std::vector<std::uint64_t> values;
  for (std::size_t i = 1; i < kinds.size(); ++i) {
    if (kinds[i] == MLN_NATIVE_BUFFER) {
      values.push_back(held.add(BufferAccess::share(arguments[i].bits)));
    } else if (kinds[i] == MLN_NATIVE_BYTES) {
      values.push_back(held.add(Buffer(Detail::elements_of(arguments[i], 1, 1))));
    } else {
      values.push_back(arguments[i].bits);
    }
  }
  std::uint64_t result = 0;
  Context own{.user_data = &held};
  Call call{values.data(), values.size(), &result, kinds[0] == MLN_NATIVE_VOID ? 0U : 1U};
  body(&own, &call);
  if (kinds[0] == MLN_NATIVE_VOID || kinds[0] == MLN_NATIVE_SCALAR) return result;
  return BufferAccess::release(held.take(static_cast<std::uint32_t>(result)));
}

}  // namespace

constinit const Context::Buffers Context::buffer{
    .allocate = [](void* user, std::size_t bytes) { return scope(user).add(Buffer(bytes)); },
    .release = [](void* user, std::uint32_t id) { scope(user).take(id); },
    .length = [](void* user, std::uint32_t id) { return scope(user).at(id).size(); },
    .read =
        [](void* user, std::uint32_t id, std::size_t offset, void* destination, std::size_t size) {
          scope(user).at(id).read(offset, {static_cast<std::byte*>(destination), size});
        },
    .write =
        [](void* user, std::uint32_t id, std::size_t offset, const void* source, std::size_t size) {
          scope(user).at(id).write(offset, {static_cast<const std::byte*>(source), size});
        },
    .data = [](void* user, std::uint32_t id) { return writable_data(scope(user).at(id)); }};

bool Detail::export_raw(const char* module, const char* name,
                        void (*body)(Context*, Call*)) noexcept {
  const auto call = [body](const mln_native_value* arguments) { return call_raw(body, arguments); };
  return while_loading([&] { add_function({module, name, MLN_NATIVE_RAW, "", call}); });
}

}  // namespace Mln::Sdk::Native
