#pragma once

// The provider's side: its context, its instance, and what PUBLISH expands to.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <mln/buffer.hpp>
#include <mln/error.hpp>
#include <mln/runtime/runtime.hpp>
#include <mln/sdk/native/signature.hpp>

namespace Mln::Sdk::Native {

/// What a provider can reach. It outlives the PROVIDER instance, which may keep a reference.
/// To fail, call `Mln::raise` or throw: either becomes the caller's diagnostic.
class Context {
 public:
  /// The packed file `name`, uncopied and valid as long as this context. Any thread may call it.
  /// Raises E3150, listing the names, if there is none.
  [[nodiscard]] std::span<const std::uint8_t> asset(std::string_view name) const;

  /// The Session whose call is running on this thread, for its `state`, `invoke` and `emit`.
  /// Raises E3821 if there is none, as in the instance's constructor.
  [[nodiscard]] Runtime::Session& session() const;

  /// Buffers by number, for PUBLISH_RAW. Each lasts until the body returns, and 0 is an empty one.
  /// An unknown number raises E3827, and access outside a buffer E1101.
  struct Buffers {
    std::uint32_t (*allocate)(void* user_data, std::size_t bytes);
    void (*release)(void* user_data, std::uint32_t id);
    std::size_t (*length)(void* user_data, std::uint32_t id);
    void (*read)(void* user_data, std::uint32_t id, std::size_t offset, void* destination,
                 std::size_t size);
    void (*write)(void* user_data, std::uint32_t id, std::size_t offset, const void* source,
                  std::size_t size);
    /// The bytes in place. A read-only buffer, such as an asset, is first replaced by a copy.
    std::uint8_t* (*data)(void* user_data, std::uint32_t id);
  };
  static const Buffers buffer;
  void* user_data = nullptr;
};

/// The values of a call to a PUBLISH_RAW function, in the order of the import's signature. A number
/// is its bits, and anything else is the number of a buffer that holds it.
struct Call {
  const std::uint64_t* args;
  std::size_t argc;
  std::uint64_t* results;
  std::size_t resultc;  ///< 0 for `void`, else 1.
};

/// This provider's context.
[[nodiscard]] Context& context();

/// The bytes of `buffer`, uncopied and valid as long as it is.
[[nodiscard]] std::span<const std::uint8_t> bytes_of(const Buffer& buffer);

namespace Detail {

struct InstanceType {
  void* (*create)(Context&);
  void (*destroy)(void*);
};

template <typename Type>
inline constexpr InstanceType kInstanceType{
    [](Context& given) -> void* { return new Type(given); },
    [](void* object) { delete static_cast<Type*>(object); }};

using Invoker = std::uint64_t (*)(const mln_native_value* arguments);

// These run while the library is initialized.
bool export_instance(const InstanceType& type) noexcept;
bool export_typed(const char* module, const char* name, std::string (*signature)(),
                  const char* kinds, Invoker call) noexcept;
bool export_raw(const char* module, const char* name, void (*body)(Context*, Call*)) noexcept;

[[nodiscard]] void* instance_of(const InstanceType& type);

/// The bytes of an argument. Raises unless they are whole, aligned elements.
[[nodiscard]] std::span<const std::byte> elements_of(mln_native_value value, std::size_t size,
                                                     std::size_t alignment);

template <typename X>
X incoming(mln_native_value value) {
  if constexpr (Scalar<X>) {
    return from_bits<X>(value.bits);
  } else if constexpr (std::is_same_v<X, Buffer>) {
    return Mln::Detail::BufferAccess::share(value.bits);
  } else if constexpr (kIsView<X>) {
    using Element = typename X::value_type;
    const auto bytes = elements_of(value, sizeof(Element), alignof(Element));
    return X(reinterpret_cast<const Element*>(bytes.data()), bytes.size() / sizeof(Element));
  } else {
    return deserialize<X>(elements_of(value, 1, 1));
  }
}

template <typename X>
std::uint64_t outgoing(X result) {  // NOLINT(performance-unnecessary-value-param): a Buffer moves.
  if constexpr (Scalar<X>) {
    return to_bits(result);
  } else if constexpr (std::is_same_v<X, Buffer>) {
    return Mln::Detail::BufferAccess::release(std::move(result));
  } else {
    Return<void>::Writer writer;
    writer.write(result);
    return Mln::Detail::BufferAccess::release(Buffer(std::span(writer.bytes())));
  }
}

template <auto Body>
struct Published;

template <typename Result, typename... Parameters, Result (*Body)(Parameters...)>
struct Published<Body> {
  static constexpr char kKinds[] = {kind_of<Result>(),
                                    kind_of<std::remove_cvref_t<Parameters>>()..., '\0'};

  static std::uint64_t call([[maybe_unused]] const mln_native_value* arguments) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) -> std::uint64_t {
      if constexpr (std::is_void_v<Result>) {
        Body(incoming<std::remove_cvref_t<Parameters>>(arguments[I])...);
        return 0;
      } else {
        return outgoing(Body(incoming<std::remove_cvref_t<Parameters>>(arguments[I])...));
      }
    }(std::index_sequence_for<Parameters...>{});
  }

  static bool as(const char* module, const char* name) noexcept {
    return export_typed(module, name, &signature_text<Result, Parameters...>, kKinds, &call);
  }
};

}  // namespace Detail

/// The object of `PROVIDER(Type)`. Any number of threads may be using it at once.
template <typename Type>
[[nodiscard]] Type& instance() {
  return *static_cast<Type*>(Detail::instance_of(Detail::kInstanceType<Type>));
}

}  // namespace Mln::Sdk::Native

/// Gives the provider an instance: `Type(Native::Context&)` runs once per Runtime and artifact, at
/// load, and bodies reach the object as `Native::instance<Type>()`.
#define PROVIDER(...)                                        \
  [[maybe_unused]] static const bool mln_provider_instance = \
      ::Mln::Sdk::Native::Detail::export_instance(           \
          ::Mln::Sdk::Native::Detail::kInstanceType<__VA_ARGS__>)

/// Defines a function that suits an IMPORT of any signature. The body gets `Native::Context*
/// context` and `Native::Call* call`.
#define PUBLISH_RAW(module, name)                                                                  \
  static void mln_body_##module##_##name(::Mln::Sdk::Native::Context*, ::Mln::Sdk::Native::Call*); \
  [[maybe_unused]] static const bool mln_published_##module##_##name =                             \
      ::Mln::Sdk::Native::Detail::export_raw(#module, #name, &mln_body_##module##_##name);         \
  static void mln_body_##module##_##name([[maybe_unused]] ::Mln::Sdk::Native::Context* context,    \
                                         [[maybe_unused]] ::Mln::Sdk::Native::Call* call)

#define MLN_NATIVE_PUBLISH(module, name, Result, ...)                                         \
  static Result mln_body_##module##_##name(__VA_ARGS__);                                      \
  [[maybe_unused]] static const bool mln_published_##module##_##name =                        \
      ::Mln::Sdk::Native::Detail::Published<&mln_body_##module##_##name>::as(#module, #name); \
  static Result mln_body_##module##_##name(__VA_ARGS__)
