// The part of <mln/c/sdk.h> that is particular to providers. Values are little-endian, so a narrow
// one is the first bytes of its bits.

#include <mln/c/sdk.h>

#include <array>

#include <mln/sdk/native/import.hpp>
#include <mln/sdk/native/provider.hpp>

#include "sdk/guest/hosted/c_signature.hpp"
#include "sdk/guest/hosted/call_scope.hpp"
#include "sdk/provider/library.hpp"

namespace Mln::Sdk::Native::Detail {
namespace {

using Mln::Detail::BufferAccess;

/// Room for a C value of any type that crosses.
union Slot {
  std::uint64_t bits;
  mln_buffer buffer;
  Sequence sequence;
};

void receive(const mln_detail_type& type, mln_native_value value, Slot& slot) {
  if (type.kind == MLN_NATIVE_SCALAR) {
    slot.bits = value.bits;
  } else if (type.kind == MLN_NATIVE_BUFFER) {
    slot.buffer = {CallScope::current().add(BufferAccess::share(value.bits))};
  } else {
    const auto bytes = elements_of(value, type.size, type.alignment);
    slot.sequence = {bytes.data(), bytes.size() / type.size};
  }
}

std::uint64_t give_back(const mln_detail_type& type, const Slot& slot) {
  if (type.kind == MLN_NATIVE_SCALAR) return slot.bits;
  if (type.kind == MLN_NATIVE_BUFFER) {
    return BufferAccess::release(CallScope::current().take(slot.buffer.id));
  }
  const auto* data = static_cast<const std::byte*>(slot.sequence.data);
  return BufferAccess::release(Buffer(std::span(data, slot.sequence.size * type.size)));
}

std::uint64_t call(const mln_detail_function& function, void (*body)(void* const*),
                   const mln_native_value* arguments) {
  std::array<Slot, 1 + kMaxCParameters> slots{};
  std::array<void*, slots.size()> addresses{};
  for (std::size_t i = 0; i < slots.size(); ++i) addresses[i] = &slots[i];
  const auto parameters = parameters_of(function);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    receive(*parameters[i], arguments[i], slots[i + 1]);
  }
  body(addresses.data());
  return give_back(*function.types[0], slots[0]);
}

/// The instance of MLN_PROVIDER.
class CInstance {
 public:
  /// Set while the library is initialized.
  static inline void* (*create)() = nullptr;
  static inline void (*destroy)(void*) = nullptr;

  explicit CInstance(Context&) : object_(create()) {}
  CInstance(const CInstance&) = delete;
  CInstance& operator=(const CInstance&) = delete;
  /// `destroy` may call `mln_raise`.
  ~CInstance() noexcept(false) { destroy(object_); }

  [[nodiscard]] void* get() const { return object_; }

 private:
  void* object_;
};

mln_bytes view(std::span<const std::uint8_t> bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace

extern "C" {

void mln_detail_publish(const mln_detail_function* function, void (*body)(void* const*)) {
  while_loading([&] {
    std::string kinds{function->types[0]->kind};
    for (const mln_detail_type* type : parameters_of(*function)) kinds += type->kind;
    add_function(
        {function->module, function->name, signature_of(*function), kinds,
         [=](const mln_native_value* arguments) { return call(*function, body, arguments); }});
  });
}

void mln_detail_provide(void* (*create)(), void (*destroy)(void*)) {
  CInstance::create = create;
  CInstance::destroy = destroy;
  export_instance(kInstanceType<CInstance>);
}

void* mln_instance() {
  return instance<CInstance>().get();
}

mln_bytes mln_asset_bytes(const char* name) {
  return view(context().asset(name));
}

mln_bytes mln_bytes_of(mln_buffer buffer) {
  return view(bytes_of(CallScope::current().at(buffer.id)));
}

// A header with imports may be included anywhere, and only a call fails.

uint32_t mln_detail_bind(const mln_detail_function*) {
  return 0;
}

void mln_detail_call(const mln_detail_function* function, uint32_t, void* const*) {
  Import<void>(function->module, function->name)();
}
}

}  // namespace Mln::Sdk::Native::Detail
