#pragma once

// The functions that a guest can import.

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "runtime/wasm/guest.hpp"
#include "runtime/wasm/wasmtime.hpp"

namespace Mln {

struct HostFunction {
  std::string_view name;
  /// `i` for an i32 and `I` for an i64.
  std::string_view parameters;
  std::string_view results;
  /// Its environment is the `Guest`. It trusts that the import has the types above.
  wasmtime_func_unchecked_callback_t callback;
};

/// Of the module `mln`.
[[nodiscard]] std::optional<HostFunction> find_host_call(std::string_view name);

/// Of the module `wasi_snapshot_preview1`. One that the sandbox does not offer returns an error
/// number, and has the `parameters` that the guest asked for.
[[nodiscard]] HostFunction find_wasi_call(std::string_view name, std::string_view parameters);

template <auto Function>
struct HostAdapter;

/// Adapts `Result function(Guest&, std::uint32_t or std::uint64_t...)`, which may throw.
template <typename Result, typename... Parameters, Result (*Function)(Guest&, Parameters...)>
struct HostAdapter<Function> {
  template <typename T>
  static constexpr char kType = std::is_void_v<T>                  ? '\0'
                                : std::is_same_v<T, std::uint64_t> ? 'I'
                                                                   : 'i';
  static constexpr char kParameters[] = {kType<Parameters>..., '\0'};
  static constexpr char kResults[] = {kType<Result>, '\0'};

  static wasm_trap_t* callback(void* environment, wasmtime_caller_t*, wasmtime_val_raw_t* values,
                               std::size_t) noexcept {
    Guest& guest = *static_cast<Guest*>(environment);
    try {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (std::is_void_v<Result>) {
          Function(guest, static_cast<Parameters>(values[I].bits)...);
        } else {
          values[0].bits = Function(guest, static_cast<Parameters>(values[I].bits)...);
        }
      }(std::index_sequence_for<Parameters...>{});
      return nullptr;
    } catch (...) {
      guest.failure = std::current_exception();
    }
    constexpr std::string_view kReason = "a host function failed";
    return wasmtime_trap_new(kReason.data(), kReason.size());
  }
};

template <auto Function>
[[nodiscard]] constexpr HostFunction host_function(std::string_view name) {
  using Adapter = HostAdapter<Function>;
  return {name, Adapter::kParameters, Adapter::kResults, &Adapter::callback};
}

}  // namespace Mln
