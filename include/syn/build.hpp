#pragma once

// What a graph package can ask of the build. These raise E1010 unless the Compiler is constructing
// an export or calling its `graph`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace Syn::Build {

/// The contents of the file `name` of `[models.<graph>]`, if it has one. The graph is built again
/// when the file changes or appears. Raises E2006 if it has more than 256 MiB.
[[nodiscard]] std::optional<std::string> file(std::string_view graph, std::string_view name);

/// The metadata of `[models.<graph>]` as a JSON object, if its source is a GGUF file. A number that
/// is not finite is null, and bytes that are not UTF-8 become U+FFFD.
///
/// This and the next two raise E1201 for a damaged checkpoint, and build the graph again when the
/// checkpoint changes.
[[nodiscard]] std::optional<std::string> metadata(std::string_view graph);

/// The sorted keys of all tensors in the checkpoint of `[models.<graph>]`.
[[nodiscard]] std::vector<std::string> weight_keys(std::string_view graph);

/// The elements of one of those tensors, for a small table that decides how the graph is built.
/// Raises E1203 if it is absent, and E1204 if it has another shape.
[[nodiscard]] std::vector<float> weight_values(std::string_view graph, std::string_view key,
                                               const std::vector<std::int64_t>& shape);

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

/// Whether products read weights of that codec as they are stored, so that the rows of a batch
/// share the cost of reading them. With any other codec, each row decodes them anew.
[[nodiscard]] bool has_kernels(std::string_view path);

}  // namespace Syn::Build
