#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace Mln {
namespace Detail {

/// Names an object that the Runtime holds. 0 names none.
using Handle = std::uintptr_t;

struct BufferAccess;

}  // namespace Detail

/// Bytes that the Runtime holds, and optionally their shape as a tensor.
///
/// A Buffer keeps its allocation or mapping alive, so it may outlive its Runtime. In Wasm it is a
/// handle: the bytes enter linear memory only when they are read. A moved-from Buffer is empty.
/// Threads may read one Buffer at once.
///
/// Access outside the bytes raises E1101, and a write to a read-only Buffer (an asset) E1102.
class Buffer {
 public:
  Buffer() = default;
  /// `size` zero bytes. Large buffers cost memory only where they are touched.
  explicit Buffer(std::size_t size);
  /// Likewise, for a graph input whose shape cannot be inferred from its size.
  Buffer(std::size_t size, std::vector<std::int64_t> shape);
  /// A copy of `bytes`.
  explicit Buffer(std::span<const std::byte> bytes);
  explicit Buffer(std::span<const std::uint8_t> bytes) : Buffer(std::as_bytes(bytes)) {}
  explicit Buffer(std::string_view text) : Buffer(std::as_bytes(std::span(text))) {}

  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  /// Empty if none was given. A graph's results have theirs.
  [[nodiscard]] const std::vector<std::int64_t>& shape() const noexcept { return shape_; }

  /// Fills `destination` with the bytes from `offset` on.
  void read(std::size_t offset, std::span<std::byte> destination) const;
  void read(std::span<std::byte> destination) const { read(0, destination); }
  void write(std::size_t offset, std::span<const std::byte> source);
  void write(std::span<const std::byte> source) { write(0, source); }

  [[nodiscard]] std::uint8_t byte_at(std::size_t index) const;
  void write_byte(std::size_t index, std::uint8_t value);

  /// A writable copy, with the same shape.
  [[nodiscard]] Buffer clone() const;

 private:
  friend struct Detail::BufferAccess;

  Detail::Handle handle_ = 0;
  std::size_t size_ = 0;
  std::vector<std::int64_t> shape_;
};

namespace Detail {

/// How the SDK passes a Buffer across the Wasm and provider boundaries.
struct BufferAccess {
  [[nodiscard]] static Handle borrow(const Buffer& buffer) { return buffer.handle_; }
  [[nodiscard]] static Handle release(Buffer buffer);
  [[nodiscard]] static Buffer adopt(Handle owned);
  /// A second Buffer on the same bytes.
  [[nodiscard]] static Buffer share(Handle borrowed);
  /// Copies all of `source` to the start of `destination`, without passing through the caller.
  static void copy(const Buffer& source, Buffer& destination);
};

}  // namespace Detail
}  // namespace Mln
