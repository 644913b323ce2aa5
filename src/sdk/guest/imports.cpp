// The calls that a Wasm guest makes. `src/runtime/wasm/host_calls.cpp` is their other side, and
// their names and types are part of the artifact format. A call that fails does not return.

#include <array>

#include <mln/sdk/native/import.hpp>

#include "base/max_rank.hpp"
#include "runtime/portable/encoding.hpp"
#include "sdk/guest/hosted/session_calls.hpp"

using Mln::Detail::Handle;

#define MLN_HOST_CALL(name) __attribute__((import_module("mln"), import_name(#name))) host_##name

Handle MLN_HOST_CALL(buffer_create)(std::size_t size, const std::int64_t* shape, std::size_t rank);
Handle MLN_HOST_CALL(buffer_share)(Handle buffer);
void MLN_HOST_CALL(buffer_release)(Handle buffer);
std::size_t MLN_HOST_CALL(buffer_size)(Handle buffer);
std::size_t MLN_HOST_CALL(buffer_shape)(Handle buffer, std::int64_t* shape, std::size_t capacity);
void MLN_HOST_CALL(buffer_read)(Handle buffer, std::size_t offset, void* data, std::size_t size);
void MLN_HOST_CALL(buffer_write)(Handle buffer, std::size_t offset, const void* data,
                                 std::size_t size);
void MLN_HOST_CALL(buffer_copy)(Handle source, Handle destination);
Handle MLN_HOST_CALL(asset)(const char* name, std::size_t name_size);
Handle MLN_HOST_CALL(state)(const char* name, std::size_t name_size, std::size_t size,
                            Handle value);
Handle MLN_HOST_CALL(invoke)(const char* path, std::size_t path_size, const Handle* inputs,
                             std::size_t count);
void MLN_HOST_CALL(emit)(Handle buffer, std::size_t offset);
Handle MLN_HOST_CALL(devices)();
void MLN_HOST_CALL(cancel)();
void MLN_HOST_CALL(raise)(const void* fields, std::size_t size);
void MLN_HOST_CALL(warn)(const void* fields, std::size_t size);
std::uint32_t MLN_HOST_CALL(bind)(const char* module, std::size_t module_size, const char* name,
                                  std::size_t name_size, const char* signature,
                                  std::size_t signature_size);
std::uint64_t MLN_HOST_CALL(call)(std::uint32_t binding, const mln_native_value* arguments,
                                  std::size_t count);

namespace Mln {
namespace {

std::vector<std::byte> fields_of(const Diagnostic& failure) {
  return Sdk::Native::serialize(DiagnosticFields(
      failure.domain(), failure.number(), failure.message(), failure.location(), failure.help()));
}

}  // namespace

void raise(const Diagnostic& failure) {
  const auto fields = fields_of(failure);
  host_raise(fields.data(), fields.size());
  __builtin_trap();
}

namespace Calls {

Handle buffer_create(std::size_t size, std::span<const std::int64_t> shape) {
  return host_buffer_create(size, shape.data(), shape.size());
}

Handle buffer_share(Handle buffer) {
  return host_buffer_share(buffer);
}

void buffer_release(Handle buffer) noexcept {
  host_buffer_release(buffer);
}

std::size_t buffer_size(Handle buffer) {
  return host_buffer_size(buffer);
}

std::vector<std::int64_t> buffer_shape(Handle buffer) {
  std::array<std::int64_t, kMaxRank> shape{};
  return {shape.data(), shape.data() + host_buffer_shape(buffer, shape.data(), shape.size())};
}

void buffer_read(Handle buffer, std::size_t offset, std::span<std::byte> destination) {
  host_buffer_read(buffer, offset, destination.data(), destination.size());
}

void buffer_write(Handle buffer, std::size_t offset, std::span<const std::byte> source) {
  host_buffer_write(buffer, offset, source.data(), source.size());
}

void buffer_copy(Handle source, Handle destination) {
  host_buffer_copy(source, destination);
}

// An instance belongs to one Session, which the host knows.

Handle session_asset(Handle, std::string_view name) {
  return host_asset(name.data(), name.size());
}

Handle session_state(Handle, std::string_view name, std::size_t size, Handle value) {
  return host_state(name.data(), name.size(), size, value);
}

Handle session_invoke(Handle, std::string_view path, std::span<const Handle> inputs) {
  return host_invoke(path.data(), path.size(), inputs.data(), inputs.size());
}

void session_emit(Handle, Handle buffer, std::size_t offset) {
  host_emit(buffer, offset);
}

Handle session_devices(Handle) {
  return host_devices();
}

void session_cancel(Handle) noexcept {
  host_cancel();
}

DiagnosticAction warn_host(const Diagnostic& warning, void*) {
  const auto fields = fields_of(warning);
  host_warn(fields.data(), fields.size());
  return DiagnosticAction::Ignore;
}

}  // namespace Calls

namespace Sdk::Native::Detail {

std::uint32_t bind_import(std::string_view module, std::string_view name,
                          std::string_view signature) {
  return host_bind(module.data(), module.size(), name.data(), name.size(), signature.data(),
                   signature.size());
}

std::uint64_t call_import(std::uint32_t binding, std::span<const mln_native_value> arguments) {
  return host_call(binding, arguments.data(), arguments.size());
}

}  // namespace Sdk::Native::Detail
}  // namespace Mln
