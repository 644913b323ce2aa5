#pragma once

// ENTRYPOINT and ENTRYPOINTS, for orchestration and native facets.

#include <functional>
#include <initializer_list>
#include <string>
#include <utility>

#include <mln/buffer.hpp>
#include <mln/runtime/runtime.hpp>

namespace Mln::Sdk::Native::Detail {

struct Method {
  const char* name;
  std::function<Buffer(Runtime::Session&, Buffer)> call;
  std::string (*object_name)();
};

/// Adds to the methods that this module exports. Runs while the module is initialized.
bool export_methods(std::initializer_list<Method> methods) noexcept;

template <typename Type>
std::string object_name() {
  if constexpr (requires(Type object) { std::string(object.name); }) {
    return std::string(Type().name);
  } else {
    return {};
  }
}

}  // namespace Mln::Sdk::Native::Detail

#define MLN_DETAIL_PASTE(a, b) a##b
#define MLN_DETAIL_JOIN(a, b) MLN_DETAIL_PASTE(a, b)

// Each rescan expands one more method, and there are more than 60.
#define MLN_DETAIL_RESCAN(...) \
  MLN_DETAIL_RESCAN16(MLN_DETAIL_RESCAN16(MLN_DETAIL_RESCAN16(__VA_ARGS__)))
#define MLN_DETAIL_RESCAN16(...) \
  MLN_DETAIL_RESCAN4(MLN_DETAIL_RESCAN4(MLN_DETAIL_RESCAN4(MLN_DETAIL_RESCAN4(__VA_ARGS__))))
#define MLN_DETAIL_RESCAN4(...) \
  MLN_DETAIL_RESCAN1(MLN_DETAIL_RESCAN1(MLN_DETAIL_RESCAN1(MLN_DETAIL_RESCAN1(__VA_ARGS__))))
#define MLN_DETAIL_RESCAN1(...) __VA_ARGS__
#define MLN_DETAIL_PARENTHESES ()
#define MLN_DETAIL_MORE_METHODS() MLN_DETAIL_METHODS
#define MLN_DETAIL_METHODS(Type, method, ...)                                    \
  {#method,                                                                      \
   +[](::Mln::Runtime::Session& session, ::Mln::Buffer input) -> ::Mln::Buffer { \
     return Type().method(session, std::move(input));                            \
   },                                                                            \
   &::Mln::Sdk::Native::Detail::object_name<Type>},                              \
      __VA_OPT__(MLN_DETAIL_MORE_METHODS MLN_DETAIL_PARENTHESES(Type, __VA_ARGS__))

/// Exports `Buffer Type::forward(Session&, Buffer)`, and each listed method of that signature as
/// the entrypoint `<name>.<method>`, where `<name>` is the object's `name`, else the package's.
/// Each call default-constructs a `Type`, so lasting data goes in `Session::State`.
#define ENTRYPOINTS(Type, ...)                                                        \
  [[maybe_unused]] static const bool MLN_DETAIL_JOIN(mln_entrypoints_, __COUNTER__) = \
      ::Mln::Sdk::Native::Detail::export_methods(                                     \
          {MLN_DETAIL_RESCAN(MLN_DETAIL_METHODS(Type, forward, __VA_ARGS__))})

/// Exports `Type::forward` alone.
#define ENTRYPOINT(Type) ENTRYPOINTS(Type, )
