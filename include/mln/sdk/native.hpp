// Native providers, and the macros that orchestration shares with them.
//
// There is no include guard: of this header and <syn/package.hpp>, the later one defines PUBLISH.

#include <mln/sdk/native/entrypoint.hpp>
#include <mln/sdk/native/import.hpp>
#include <mln/sdk/native/primitive.hpp>
#include <mln/sdk/native/provider.hpp>
#include <mln/sdk/native/serialization.hpp>

/// Defines a function that orchestration calls through IMPORT:
///
///     PUBLISH(text, count, std::uint32_t, std::span<const std::uint8_t> s) { return s.size(); }
///
/// A parameter is a 32- or 64-bit integer, `float`, `double`, `Mln::Buffer`, `span<const U>`,
/// `string_view` or a serializable type. A view is valid until the body returns. The result is one
/// of those but a view, or `void`.
#undef PUBLISH
#define PUBLISH MLN_NATIVE_PUBLISH
