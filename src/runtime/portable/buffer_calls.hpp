#pragma once

// What `Buffer` is made of. This folder is compiled three times, over three definitions of these
// calls: the Runtime's own, the imports of a Wasm guest, and the table that a provider is given.
// The Runtime checks every argument, so the other two only pass them on.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mln/buffer.hpp>

namespace Mln::Calls {

using Detail::Handle;

[[nodiscard]] Handle buffer_create(std::size_t size, std::span<const std::int64_t> shape);
[[nodiscard]] Handle buffer_share(Handle buffer);
void buffer_release(Handle buffer) noexcept;
[[nodiscard]] std::size_t buffer_size(Handle buffer);
[[nodiscard]] std::vector<std::int64_t> buffer_shape(Handle buffer);
void buffer_read(Handle buffer, std::size_t offset, std::span<std::byte> destination);
void buffer_write(Handle buffer, std::size_t offset, std::span<const std::byte> source);
void buffer_copy(Handle source, Handle destination);

}  // namespace Mln::Calls
