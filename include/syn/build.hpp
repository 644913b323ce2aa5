#pragma once

// What a graph package can ask of the build. These raise E1010 unless the Compiler is constructing
// an export or calling its `graph`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace Syn::Build {

/// The contents of the file `name` of `[models.<graph>]`, if it has one. The graph is built again
/// when the file changes or appears.
[[nodiscard]] std::optional<std::string> file(std::string_view graph, std::string_view name);

/// Packs an asset, for the package's orchestration and providers to read. Raises E2004 if `name`
/// was packed with other bytes.
void asset(std::string_view name, std::string_view bytes);

inline void asset(std::string_view name, std::span<const std::uint8_t> bytes) {
  asset(name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

inline void asset(std::string_view name, std::span<const std::byte> bytes) {
  asset(name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

/// The codec, such as `q8`, that the root project's policies give to the weights at a graph path.
/// It lets a package pick a default of matching precision, as for a cache.
[[nodiscard]] std::string codec(std::string_view path);

}  // namespace Syn::Build
