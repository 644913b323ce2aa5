#pragma once

// A host primitive is a function that a graph calls by name, between its dispatches. Put it in
// `ProgramOptions::primitives`:
//
//   options.primitives.push_back(M::host_primitive("demo.scale", scale));
//
// It starts once its inputs are computed, and work that does not need its outputs goes on
// meanwhile. Contexts that run at once call it at once, and so do independent branches of a graph.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include <asyncrt/async_value.hpp>
#include <asyncrt/thread_pool.hpp>
#include <mlrt/host_call.hpp>

namespace M {

struct HostPrimitive {
  /// Ends when it returns.
  using Run = std::function<void(const mlrt_host_call&)>;
  /// Starts the work and returns soon, on the thread of `invoke`. Ends when its value is ready. It
  /// may throw only while no work of its own is under way.
  using Start = std::function<AsyncValue<Done>(const mlrt_host_call&)>;

  /// `module.function`, where the module is neither `hal` nor `io_parameters`.
  std::string name;
  /// Empty if any will do.
  std::optional<Arity> arity;
  std::variant<Run, Start> body;
  /// Lets a `Run` overlap with others: it goes to a worker, or to the thread of `invoke` if that is
  /// idle first. With no pool it is always that thread's.
  std::shared_ptr<ThreadPool> pool;
};

/// From a function or a lambda with the parameters of `host_call.hpp`, which returns `void` or an
/// `AsyncValue<Done>`. To fail the graph's call, it throws, or its value is an error.
template <typename Function>
[[nodiscard]] HostPrimitive host_primitive(std::string name, Function function,
                                           std::shared_ptr<ThreadPool> pool = nullptr) {
  using Typed = Detail::TypedCallOf<Function>;
  using Result = typename Typed::Result;
  static_assert(std::is_void_v<Result> || std::is_same_v<Result, AsyncValue<Done>>,
                "a primitive gives its results through `Output` parameters");
  std::function<Result(const mlrt_host_call&)> body =
      [function = std::move(function)](const mlrt_host_call& call) {
        return Typed::invoke(function, call);
      };
  return {std::move(name), Typed::arity(), std::move(body), std::move(pool)};
}

/// Returns null, or a text that says what went wrong, such as a literal.
using CHostFunction = const char* (*)(const mlrt_host_call* call, void* user_data);
using CAsyncHostFunction = void (*)(const mlrt_host_call* call, void* user_data,
                                    mlrt_completion completion);

/// From a C function, which checks the dtypes and shapes itself. `user_data` must outlive every
/// Program that has the primitive.
[[nodiscard]] HostPrimitive c_host_primitive(std::string name, Arity arity, CHostFunction function,
                                             void* user_data = nullptr,
                                             std::shared_ptr<ThreadPool> pool = nullptr);
[[nodiscard]] HostPrimitive c_host_primitive(std::string name, Arity arity,
                                             CAsyncHostFunction function,
                                             void* user_data = nullptr);

}  // namespace M
