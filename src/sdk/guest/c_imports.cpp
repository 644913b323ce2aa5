// MLN_IMPORT in Wasm. Values are little-endian, so a narrow one is the first bytes of its bits.

#include <mln/c/sdk.h>

#include <array>
#include <cstring>

#include <mln/sdk/native/import.hpp>

#include "sdk/guest/hosted/c_signature.hpp"
#include "sdk/guest/hosted/call_scope.hpp"

namespace Mln::Sdk::Native::Detail {
namespace {

using Mln::Detail::BufferAccess;

mln_native_value pass(const mln_detail_type& type, const void* argument) {
  mln_native_value value{};
  if (type.kind == MLN_NATIVE_SCALAR) {
    std::memcpy(&value.bits, argument, type.size);
  } else if (type.kind == MLN_NATIVE_BUFFER) {
    const auto id = static_cast<const mln_buffer*>(argument)->id;
    value.bits = BufferAccess::borrow(CallScope::current().at(id));
  } else {
    Sequence sequence;
    std::memcpy(&sequence, argument, sizeof sequence);
    value = {reinterpret_cast<std::uintptr_t>(sequence.data),
             std::uint64_t{sequence.size} * type.size};
  }
  return value;
}

void receive(const mln_detail_type& type, std::uint64_t bits, void* result) {
  if (type.kind == MLN_NATIVE_SCALAR) {
    if (type.size != 0) std::memcpy(result, &bits, type.size);
    return;
  }
  Buffer buffer = BufferAccess::adopt(static_cast<Mln::Detail::Handle>(bits));
  if (type.kind == MLN_NATIVE_BUFFER) {
    static_cast<mln_buffer*>(result)->id = CallScope::current().add(std::move(buffer));
    return;
  }
  if (buffer.size() % type.size != 0) raise(kLeftoverBytes, buffer.size() % type.size);
  const Sequence sequence{CallScope::current().copy(buffer), buffer.size() / type.size};
  std::memcpy(result, &sequence, sizeof sequence);
}

}  // namespace

extern "C" uint32_t mln_detail_bind(const mln_detail_function* function) {
  return bind_import(function->module, function->name, signature_of(*function));
}

extern "C" void mln_detail_call(const mln_detail_function* function, uint32_t binding,
                                void* const* values) {
  const auto parameters = parameters_of(*function);
  std::array<mln_native_value, kMaxCParameters> arguments;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    arguments[i] = pass(*parameters[i], values[i + 1]);
  }
  const std::uint64_t bits = call_import(binding, std::span(arguments).first(parameters.size()));
  receive(*function->types[0], bits, values[0]);
}

}  // namespace Mln::Sdk::Native::Detail
