#include "runtime/native/host_table.hpp"

#include <algorithm>

#include "runtime/assets.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/names.hpp"
#include "runtime/portable/buffer_calls.hpp"
#include "runtime/portable/native_boundary.hpp"
#include "runtime/services.hpp"

namespace Mln {
namespace {

using Detail::BufferAccess;
using Detail::Handle;
using Sink = mln_native_sink;
using Text = mln_native_text;

Services& services(Handle session) {
  return *reinterpret_cast<Services*>(session);
}

/// Hands the provider the Buffer that `make` returns.
template <typename Make>
std::int32_t give(Handle* result, Sink sink, const Make& make) {
  return report_failure(sink, [&] { *result = BufferAccess::release(make()); });
}

std::int32_t buffer_create(std::size_t size, const std::int64_t* shape, std::size_t rank,
                           Handle* result, Sink sink) {
  return report_failure(sink, [&] { *result = Calls::buffer_create(size, {shape, rank}); });
}

std::int32_t buffer_share(Handle buffer, Handle* result, Sink sink) {
  return report_failure(sink, [&] { *result = Calls::buffer_share(buffer); });
}

std::size_t buffer_shape(Handle buffer, const std::int64_t** shape) {
  *shape = data_of(buffer).shape.data();
  return data_of(buffer).shape.size();
}

std::int32_t buffer_map(Handle buffer, std::size_t offset, std::size_t size, std::int32_t writable,
                        std::uint8_t** result, Sink sink) {
  return report_failure(sink, [&] {
    static_cast<void>(data_of(buffer).pinned());
    *result = writable != 0
                  ? writable_bytes(buffer, offset, size).data()
                  : const_cast<std::uint8_t*>(readable_bytes(buffer, offset, size).data());
  });
}

std::int32_t artifact_asset(void* artifact, Text name, Text* result, Sink sink) {
  return report_failure(sink, [&] {
    const auto& assets = *static_cast<const std::vector<Package::NamedFile>*>(artifact);
    const auto asset = std::ranges::find(assets, from_native(name), &Package::NamedFile::name);
    if (asset == assets.end()) {
      refuse_asset(from_native(name), list_names(assets, &Package::NamedFile::name));
    }
    const auto bytes = asset->contents.bytes();
    *result = {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  });
}

std::int32_t session_asset(Handle session, Text name, Handle* result, Sink sink) {
  return give(result, sink, [&] { return services(session).asset(from_native(name)); });
}

std::int32_t session_state(Handle session, Text name, std::size_t size, Handle value,
                           Handle* result, Sink sink) {
  return give(result, sink, [&] {
    return services(session).state(from_native(name), size, BufferAccess::share(value));
  });
}

std::int32_t session_invoke(Handle session, Text path, const Handle* inputs, std::size_t count,
                            Handle* result, Sink sink) {
  return give(result, sink, [&] {
    std::vector<Buffer> buffers;
    for (const Handle input : std::span(inputs, count)) {
      buffers.push_back(BufferAccess::share(input));
    }
    const std::vector<std::reference_wrapper<const Buffer>> list(buffers.begin(), buffers.end());
    std::vector<Buffer> results = services(session).run_graph(from_native(path), list);

    Buffer handles(results.size() * sizeof(Handle));
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Handle handle = BufferAccess::release(std::move(results[i]));
      handles.write(i * sizeof(Handle), std::as_bytes(std::span(&handle, 1)));
    }
    return handles;
  });
}

std::int32_t session_emit(Handle session, Handle buffer, std::size_t offset, Sink sink) {
  return report_failure(sink, [&] { services(session).emit(BufferAccess::share(buffer), offset); });
}

std::int32_t session_devices(Handle session, Handle* result, Sink sink) {
  return give(result, sink, [&] { return encode(services(session).devices()); });
}

void session_cancel(Handle session) {
  services(session).cancel();
}

std::int32_t show_warning(const mln_native_diagnostic* warning, Sink sink) {
  return report_failure(sink, [&] { warn(from_native(*warning)); });
}

std::int32_t buffer_read(Handle buffer, std::size_t offset, void* bytes, std::size_t size,
                         Sink sink) {
  return report_failure(
      sink, [&] { Calls::buffer_read(buffer, offset, {static_cast<std::byte*>(bytes), size}); });
}

std::int32_t buffer_write(Handle buffer, std::size_t offset, const void* bytes, std::size_t size,
                          Sink sink) {
  return report_failure(sink, [&] {
    Calls::buffer_write(buffer, offset, {static_cast<const std::byte*>(bytes), size});
  });
}

std::int32_t buffer_copy(Handle source, Handle destination, Sink sink) {
  return report_failure(sink, [&] { Calls::buffer_copy(source, destination); });
}

constexpr mln_native_host kTable{.struct_size = sizeof(mln_native_host),
                                 .buffer_create = buffer_create,
                                 .buffer_share = buffer_share,
                                 .buffer_release = Calls::buffer_release,
                                 .buffer_size = Calls::buffer_size,
                                 .buffer_shape = buffer_shape,
                                 .buffer_map = buffer_map,
                                 .artifact_asset = artifact_asset,
                                 .session_asset = session_asset,
                                 .session_state = session_state,
                                 .session_invoke = session_invoke,
                                 .session_emit = session_emit,
                                 .session_devices = session_devices,
                                 .session_cancel = session_cancel,
                                 .warn = show_warning,
                                 .buffer_read = buffer_read,
                                 .buffer_write = buffer_write,
                                 .buffer_copy = buffer_copy};

}  // namespace

const mln_native_host& native_host_table() {
  return kTable;
}

}  // namespace Mln
