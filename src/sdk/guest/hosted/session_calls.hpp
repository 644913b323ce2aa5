#pragma once

// What `Session` is made of in code that the Runtime hosts. This folder is compiled into both the
// Wasm guest library and the provider library, and each defines these calls.

#include <cstddef>
#include <span>
#include <string_view>

#include <mln/error.hpp>

#include "runtime/portable/buffer_calls.hpp"

namespace Mln::Calls {

[[nodiscard]] Handle session_asset(Handle session, std::string_view name);
/// Unless `value` is 0, the state is set to it.
[[nodiscard]] Handle session_state(Handle session, std::string_view name, std::size_t size,
                                   Handle value);
/// Returns a buffer of handles.
[[nodiscard]] Handle session_invoke(Handle session, std::string_view path,
                                    std::span<const Handle> inputs);
void session_emit(Handle session, Handle buffer, std::size_t offset);
/// Returns a buffer with a serialized vector of strings.
[[nodiscard]] Handle session_devices(Handle session);
void session_cancel(Handle session) noexcept;

/// As the outermost `ScopedDiagnosticHandler`, it shows warnings to the host's handlers.
DiagnosticAction warn_host(const Diagnostic& warning, void* unused);

}  // namespace Mln::Calls
