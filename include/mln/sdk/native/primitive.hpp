#pragma once

// A provider's host primitives: functions that a graph calls through `Functional::HostPrimitive`.

#include <functional>
#include <memory>
#include <optional>

#include <mln/sdk/native/abi.h>
#include <mlrt/host_call.hpp>

namespace Mln::Sdk::Native {

/// As a parameter, makes a primitive asynchronous: it ends by a call of `finish`, on any thread,
/// and not when it returns. Only the first call counts. If the last copy is destroyed without one,
/// the primitive fails with E3828.
///
/// The provider may be unloaded right after, so its instance's destructor must join such threads.
class Completion {
 public:
  explicit Completion(mln_native_sink sink);

  void finish() const noexcept;
  /// Runs `work` first. Whatever that throws becomes the caller's diagnostic.
  void finish(const std::function<void()>& work) const noexcept;

 private:
  class State;
  std::shared_ptr<State> state_;
};

namespace Detail {

using Run = std::function<void(const mlrt_host_call&)>;
using Start = std::function<void(const mlrt_host_call&, const Completion&)>;

// These run while the library is initialized.
bool export_primitive(const char* module, const char* name, std::optional<M::Arity> arity,
                      Run run) noexcept;
bool export_primitive(const char* module, const char* name, std::optional<M::Arity> arity,
                      Start start) noexcept;

template <auto Body>
bool publish_primitive(const char* module, const char* name) noexcept {
  using Typed = M::Detail::TypedCallOf<decltype(Body)>;
  if constexpr (Typed::template kTakes<Completion>) {
    return export_primitive(module, name, Typed::arity(),
                            [](const mlrt_host_call& call, const Completion& completion) {
                              Typed::invoke(Body, call, completion);
                            });
  } else {
    return export_primitive(module, name, Typed::arity(),
                            [](const mlrt_host_call& call) { Typed::invoke(Body, call); });
  }
}

}  // namespace Detail
}  // namespace Mln::Sdk::Native

/// Defines the host primitive `module.name`, with the parameters of <mlrt/host_call.hpp>:
///
///     PUBLISH_PRIMITIVE(demo, negate, M::Input<float> x, M::Output<float> y) { ... }
///
/// The body has no Session, and any number of threads may be in it at once. To fail, it throws; but
/// with a `Completion`, only while it has no work under way.
#define PUBLISH_PRIMITIVE(module, name, ...)                                                      \
  static void mln_body_##module##_##name(__VA_ARGS__);                                            \
  [[maybe_unused]] static const bool mln_published_##module##_##name =                            \
      ::Mln::Sdk::Native::Detail::publish_primitive<&mln_body_##module##_##name>(#module, #name); \
  static void mln_body_##module##_##name(__VA_ARGS__)
