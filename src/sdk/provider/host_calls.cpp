// The calls that a provider makes, through the table that the Runtime gives it.

#include <mln/sdk/native/provider.hpp>

#include "runtime/portable/native_boundary.hpp"
#include "sdk/guest/hosted/session_calls.hpp"
#include "sdk/provider/library.hpp"

namespace Mln {
namespace {

using Detail::Handle;

const mln_native_host& host() {
  return *Sdk::Native::Detail::attachment().host;
}

template <typename Function, typename... Arguments>
Handle handle_from(Function function, Arguments... arguments) {
  Handle result = 0;
  call_native(function, arguments..., &result);
  return result;
}

}  // namespace

namespace Calls {

Handle buffer_create(std::size_t size, std::span<const std::int64_t> shape) {
  return handle_from(host().buffer_create, size, shape.data(), shape.size());
}

Handle buffer_share(Handle buffer) {
  return handle_from(host().buffer_share, buffer);
}

void buffer_release(Handle buffer) noexcept {
  host().buffer_release(buffer);
}

std::size_t buffer_size(Handle buffer) {
  return host().buffer_size(buffer);
}

std::vector<std::int64_t> buffer_shape(Handle buffer) {
  const std::int64_t* shape = nullptr;
  const std::size_t rank = host().buffer_shape(buffer, &shape);
  return {shape, shape + rank};
}

void buffer_read(Handle buffer, std::size_t offset, std::span<std::byte> destination) {
  call_native(host().buffer_read, buffer, offset, destination.data(), destination.size());
}

void buffer_write(Handle buffer, std::size_t offset, std::span<const std::byte> source) {
  call_native(host().buffer_write, buffer, offset, source.data(), source.size());
}

void buffer_copy(Handle source, Handle destination) {
  call_native(host().buffer_copy, source, destination);
}

Handle session_asset(Handle session, std::string_view name) {
  return handle_from(host().session_asset, session, to_native(name));
}

Handle session_state(Handle session, std::string_view name, std::size_t size, Handle value) {
  return handle_from(host().session_state, session, to_native(name), size, value);
}

Handle session_invoke(Handle session, std::string_view path, std::span<const Handle> inputs) {
  return handle_from(host().session_invoke, session, to_native(path), inputs.data(), inputs.size());
}

void session_emit(Handle session, Handle buffer, std::size_t offset) {
  call_native(host().session_emit, session, buffer, offset);
}

Handle session_devices(Handle session) {
  return handle_from(host().session_devices, session);
}

void session_cancel(Handle session) noexcept {
  host().session_cancel(session);
}

DiagnosticAction warn_host(const Diagnostic& warning, void*) {
  const mln_native_diagnostic fields = to_native(warning);
  call_native(host().warn, &fields);
  return DiagnosticAction::Ignore;
}

}  // namespace Calls

namespace Sdk::Native {

std::span<const std::uint8_t> Context::asset(std::string_view name) const {
  mln_native_text bytes{};
  call_native(host().artifact_asset, Detail::attachment().artifact, to_native(name), &bytes);
  return {reinterpret_cast<const std::uint8_t*>(bytes.data), bytes.size};
}

std::span<const std::uint8_t> bytes_of(const Buffer& buffer) {
  std::uint8_t* data = nullptr;
  call_native(host().buffer_map, Mln::Detail::BufferAccess::borrow(buffer), 0, buffer.size(), 0,
              &data);
  return {data, buffer.size()};
}

}  // namespace Sdk::Native
}  // namespace Mln
