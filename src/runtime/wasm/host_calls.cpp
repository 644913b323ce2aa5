// The module `mln`, which `src/sdk/guest/imports.cpp` imports. Names and types are part of the
// artifact format: add new ones, and never change one. Every argument is the guest's word only.

#include <algorithm>
#include <array>

#include "base/max_rank.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/portable/buffer_calls.hpp"
#include "runtime/portable/encoding.hpp"
#include "runtime/wasm/host_function.hpp"

namespace Mln {
namespace {

using Detail::BufferAccess;
using U32 = std::uint32_t;

constexpr Error kUnbound{3203, "orchestration called import {}, which is not bound"};
constexpr Error kArgumentCount{3203, "orchestration passed {} arguments to `{}`, which takes {}"};
constexpr Error kTooMany{3203, "orchestration asked for more than {} {}"};

constexpr std::size_t kMaxImports = 65'536;
/// Each import keeps something of its signature.
constexpr std::size_t kMaxSignatureBytes = 4096;
constexpr std::size_t kMaxGraphInputs = 65'536;

U32 buffer_create(Guest& guest, U32 size, U32 shape, U32 rank) {
  if (rank > kMaxRank) raise(kTooMany, kMaxRank, "dimensions");
  guest.session.quota().check_buffer(size);
  return guest.buffers.add(Buffer(size, guest.memory.array<std::int64_t>(shape, rank)));
}

U32 buffer_share(Guest& guest, U32 buffer) {
  return guest.buffers.add(share(guest.buffers.at(buffer)));
}

void buffer_release(Guest& guest, U32 buffer) {
  static_cast<void>(guest.buffers.take(buffer));
}

U32 buffer_size(Guest& guest, U32 buffer) {
  return guest.buffers.at(buffer).size();
}

U32 buffer_shape(Guest& guest, U32 buffer, U32 destination, U32 capacity) {
  const std::vector<std::int64_t>& shape = guest.buffers.at(buffer).shape();
  for (std::size_t i = 0; i < std::min<std::size_t>(shape.size(), capacity); ++i) {
    guest.memory.store(destination + i * sizeof(std::int64_t), shape[i]);
  }
  return shape.size();
}

void buffer_read(Guest& guest, U32 buffer, U32 offset, U32 destination, U32 size) {
  guest.buffers.at(buffer).read(offset, guest.memory.bytes(destination, size));
}

void buffer_write(Guest& guest, U32 buffer, U32 offset, U32 source, U32 size) {
  guest.buffers.at(buffer).write(offset, guest.memory.bytes(source, size));
}

void buffer_copy(Guest& guest, U32 source, U32 destination) {
  BufferAccess::copy(guest.buffers.at(source), guest.buffers.at(destination));
}

U32 asset(Guest& guest, U32 name, U32 name_size) {
  return guest.buffers.add(guest.session.asset(guest.memory.text(name, name_size)));
}

U32 state(Guest& guest, U32 name, U32 name_size, U32 size, U32 value) {
  return guest.buffers.add(
      guest.session.state(guest.memory.text(name, name_size), size, guest.buffers.at(value)));
}

U32 invoke(Guest& guest, U32 path, U32 path_size, U32 handles, U32 count) {
  if (count > kMaxGraphInputs) raise(kTooMany, kMaxGraphInputs, "graph inputs");
  std::vector<std::reference_wrapper<const Buffer>> inputs;
  for (const U32 handle : guest.memory.array<U32>(handles, count)) {
    inputs.emplace_back(guest.buffers.at(handle));
  }
  std::vector<U32> results;
  for (Buffer& result : guest.session.run_graph(guest.memory.text(path, path_size), inputs)) {
    results.push_back(guest.buffers.add(std::move(result)));
  }
  return guest.buffers.add(encode(results));
}

void emit(Guest& guest, U32 buffer, U32 offset) {
  guest.session.emit(guest.buffers.at(buffer), offset);
}

U32 devices(Guest& guest) {
  return guest.buffers.add(encode(guest.session.devices()));
}

void cancel(Guest& guest) {
  guest.session.cancel();
}

Diagnostic read_diagnostic(const Guest& guest, U32 fields, U32 size) {
  return std::make_from_tuple<Diagnostic>(
      Sdk::Native::deserialize<DiagnosticFields>(guest.memory.bytes(fields, size)));
}

void raise_error(Guest& guest, U32 fields, U32 size) {
  raise(read_diagnostic(guest, fields, size));
}

void show_warning(Guest& guest, U32 fields, U32 size) {
  warn(read_diagnostic(guest, fields, size));
}

U32 bind(Guest& guest, U32 module, U32 module_size, U32 name, U32 name_size, U32 signature,
         U32 signature_size) {
  if (guest.providers == nullptr) return 0;
  if (guest.imports.size() == kMaxImports) raise(kTooMany, kMaxImports, "imports");
  if (signature_size > kMaxSignatureBytes) {
    raise(kTooMany, kMaxSignatureBytes, "bytes in the signature of an import");
  }
  guest.imports.push_back(guest.providers->bind(guest.memory.text(module, module_size),
                                                guest.memory.text(name, name_size),
                                                guest.memory.text(signature, signature_size)));
  return guest.imports.size() - 1;
}

std::uint64_t call(Guest& guest, U32 binding, U32 values, U32 count) {
  if (binding >= guest.imports.size()) raise(kUnbound, binding);
  const auto& [provider, function, all_kinds, is_raw] = guest.imports[binding];
  // The provider goes by the same kinds, so a guest cannot pass a number off as an address.
  const bool returns_bits = all_kinds[0] == MLN_NATIVE_SCALAR || all_kinds[0] == MLN_NATIVE_VOID;
  const std::string_view kinds = std::string_view(all_kinds).substr(1);
  if (count != kinds.size()) raise(kArgumentCount, count, function->name, kinds.size());

  std::vector<mln_native_value> arguments = guest.memory.array<mln_native_value>(values, count);
  for (std::size_t i = 0; i < count; ++i) {
    mln_native_value& value = arguments[i];
    if (kinds[i] == MLN_NATIVE_BUFFER) {
      value.bits = BufferAccess::borrow(guest.buffers.at(static_cast<U32>(value.bits)));
    } else if (kinds[i] == MLN_NATIVE_BYTES) {
      value.bits =
          reinterpret_cast<std::uintptr_t>(guest.memory.bytes(value.bits, value.size).data());
    }
  }
  if (is_raw) {
    arguments.insert(
        arguments.begin(),
        mln_native_value{reinterpret_cast<std::uintptr_t>(all_kinds.data()), all_kinds.size()});
  }
  const std::uint64_t result = provider->call(*function, guest.session, arguments.data());
  return returns_bits ? result : guest.buffers.add(BufferAccess::adopt(result));
}

constexpr std::array kHostCalls{
    host_function<buffer_create>("buffer_create"),
    host_function<buffer_share>("buffer_share"),
    host_function<buffer_release>("buffer_release"),
    host_function<buffer_size>("buffer_size"),
    host_function<buffer_shape>("buffer_shape"),
    host_function<buffer_read>("buffer_read"),
    host_function<buffer_write>("buffer_write"),
    host_function<buffer_copy>("buffer_copy"),
    host_function<asset>("asset"),
    host_function<state>("state"),
    host_function<invoke>("invoke"),
    host_function<emit>("emit"),
    host_function<devices>("devices"),
    host_function<cancel>("cancel"),
    host_function<raise_error>("raise"),
    host_function<show_warning>("warn"),
    host_function<bind>("bind"),
    host_function<call>("call"),
};

}  // namespace

std::optional<HostFunction> find_host_call(std::string_view name) {
  const auto* found = std::ranges::find(kHostCalls, name, &HostFunction::name);
  return found == kHostCalls.end() ? std::nullopt : std::optional(*found);
}

}  // namespace Mln
