#pragma once

// IMPORT: how orchestration calls a function of a native provider.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <mln/buffer.hpp>
#include <mln/error.hpp>
#include <mln/sdk/native/signature.hpp>

namespace Mln::Sdk::Native::Detail {

#ifdef __wasm__

/// Asks the Runtime for a provider's function, which fails the load if it has none like this.
[[nodiscard]] std::uint32_t bind_import(std::string_view module, std::string_view name,
                                        std::string_view signature);
[[nodiscard]] std::uint64_t call_import(std::uint32_t binding,
                                        std::span<const mln_native_value> arguments);

/// One argument, and the bytes that it needs for the length of the call.
class Outgoing {
 public:
  template <typename X>
  explicit Outgoing(const X& argument) {
    if constexpr (Scalar<X>) {
      value_.bits = to_bits(argument);
    } else if constexpr (std::is_same_v<X, Buffer>) {
      value_.bits = Mln::Detail::BufferAccess::borrow(argument);
    } else if constexpr (kIsView<X>) {
      point_at(std::as_bytes(std::span(argument)));
    } else {
      writer_.write(argument);
      point_at(writer_.bytes());
    }
  }
  [[nodiscard]] mln_native_value value() const { return value_; }

 private:
  void point_at(std::span<const std::byte> bytes) {
    value_ = {reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size()};
  }

  Return<void>::Writer writer_;
  mln_native_value value_{};
};

template <typename Result, typename... Parameters>
class Import {
 public:
  Import(std::string_view module, std::string_view name)
      : binding_(bind_import(module, name, signature_text<Result, Parameters...>())) {}

  Result operator()(const Parameters&... arguments) const {
    [[maybe_unused]] const std::uint64_t result = call_import(
        binding_,
        std::array<mln_native_value, sizeof...(Parameters)>{Outgoing(arguments).value()...});
    if constexpr (Scalar<Result>) {
      return from_bits<Result>(result);
    } else if constexpr (!std::is_void_v<Result>) {
      Buffer buffer = Mln::Detail::BufferAccess::adopt(static_cast<Mln::Detail::Handle>(result));
      if constexpr (std::is_same_v<Result, Buffer>) {
        return buffer;
      } else {
        std::vector<std::byte> bytes(buffer.size());
        buffer.read(bytes);
        return deserialize<Result>(bytes);
      }
    }
  }

 private:
  std::uint32_t binding_;
};

#else

template <typename Result, typename... Parameters>
class Import {
 public:
  constexpr Import(std::string_view module, std::string_view name) : module_(module), name_(name) {}

  Result operator()(const Parameters&...) const {
    raise(Error{3820, "the import `{}.{}` can be called only from orchestration, in Wasm"}, module_,
          name_);
  }

 private:
  std::string_view module_;
  std::string_view name_;
};

#endif

template <typename Signature>
struct ImportOf;
template <typename Result, typename... Parameters>
struct ImportOf<Result(Parameters...)> {
  using Type = Import<Result, std::remove_cvref_t<Parameters>...>;
};

}  // namespace Mln::Sdk::Native::Detail

/// Declares the function `name` with the given signature, which calls the provider's
/// `PUBLISH(module, name, ...)`. Loading the artifact checks that the two signatures agree.
///
///     IMPORT(text, count, std::uint32_t(std::span<const std::uint8_t>));
//
// A macro cannot name the parameters of a function type, so a friend of a template defines it.
#define IMPORT(module, name, ...)                                             \
  inline const ::Mln::Sdk::Native::Detail::ImportOf<__VA_ARGS__>::Type        \
      mln_import_##module##_##name{#module, #name};                           \
  inline std::type_identity_t<__VA_ARGS__> name;                              \
  template <typename Signature>                                               \
  struct MlnImport_##module##_##name;                                         \
  template <typename Result, typename... Parameters>                          \
  struct MlnImport_##module##_##name<Result(Parameters...)> {                 \
    friend Result name(Parameters... arguments) { /* NOLINT(performance-*) */ \
      return mln_import_##module##_##name(arguments...);                      \
    }                                                                         \
  };                                                                          \
  static_assert(std::is_empty_v<MlnImport_##module##_##name<__VA_ARGS__>>)
