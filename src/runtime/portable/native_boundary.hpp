#pragma once

// Carries failures across the provider boundary, in either direction, with no exception on it.

#include <cstdint>
#include <exception>
#include <new>
#include <optional>

#include <mln/sdk/native/abi.h>
#include <mln/error.hpp>

#include "runtime/portable/encoding.hpp"

namespace Mln {

/// Runs `body` for the other side, and reports whatever it throws to `sink`.
template <typename Body>
[[nodiscard]] std::int32_t report_failure(mln_native_sink sink, const Body& body) noexcept {
  const auto report_exception = [&](std::string_view what, std::uint32_t code = 3804) {
    const mln_native_diagnostic failure{to_native("mln"), to_native(what), {}, {}, code};
    sink.report(sink.target, &failure);
  };
  try {
    body();
    return 0;
  } catch (const Diagnostic& thrown) {
    const mln_native_diagnostic failure = to_native(thrown);
    sink.report(sink.target, &failure);
  } catch (const std::bad_alloc&) {
    report_exception("out of memory", 3510);
  } catch (const std::exception& thrown) {
    report_exception(thrown.what());
  } catch (...) {
    report_exception("native code threw something that is not a `std::exception`");
  }
  return 1;
}

/// Calls the other side's `function(arguments..., sink)`, and throws what it reports.
template <typename Function, typename... Arguments>
void call_native(Function function, Arguments... arguments) {
  std::optional<Diagnostic> reported;
  const auto keep = [](void* target, const mln_native_diagnostic* failure) noexcept {
    try {
      static_cast<std::optional<Diagnostic>*>(target)->emplace(from_native(*failure));
    } catch (const std::bad_alloc&) {
      return;  // Thrown again below, on the right side of the boundary.
    }
  };
  if (function(arguments..., mln_native_sink{keep, &reported}) == 0) return;
  if (!reported) throw std::bad_alloc();
  raise(*reported);
}

}  // namespace Mln
