#pragma once

// The Runtime's own view of a `Buffer`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <mln/buffer.hpp>
#include <mln/package.hpp>
#include <mlrt/buffer.hpp>
#include <mlrt/state_buffer.hpp>

namespace Mln {

/// What a handle points at, in the host. Each Buffer has its own, and they may share `storage`.
struct BufferData {
  /// For a state, only its home: take its bytes from `on_host` or `pinned`.
  M::Buffer storage;
  std::vector<std::int64_t> shape;
  /// Known for a graph's result, and where a host says so through the C interface.
  std::optional<DType> dtype{};
  /// Whether only a graph input of that dtype takes it. To C++ and to guests, a Buffer is bytes.
  bool dtype_binds = false;
  /// Null unless it is a Session's state, whose bytes may be on a device.
  std::shared_ptr<M::StateBuffer> state{};

  /// The bytes, to use until a graph next does.
  [[nodiscard]] const M::Buffer& on_host() const { return state ? state->on_host() : storage; }
  /// The bytes, for someone who keeps a pointer to them.
  [[nodiscard]] const M::Buffer& pinned() const { return state ? state->pin() : storage; }
  /// Leaves a state where it is.
  [[nodiscard]] M::Buffer copy_of_bytes() const;

  void share_bytes_of(const BufferData& other) {
    storage = other.storage;
    state = other.state;
  }
};

[[nodiscard]] const BufferData& data_of(Detail::Handle buffer);

[[nodiscard]] inline const BufferData& data_of(const Buffer& buffer) {
  return data_of(Detail::BufferAccess::borrow(buffer));
}

[[nodiscard]] inline const M::Buffer& storage_of(const Buffer& buffer) {
  return data_of(buffer).on_host();
}

[[nodiscard]] Buffer buffer_from(BufferData data);
[[nodiscard]] Buffer make_buffer(M::Buffer storage, std::vector<std::int64_t> shape = {});
[[nodiscard]] Buffer make_state(std::shared_ptr<M::StateBuffer> state,
                                std::vector<std::int64_t> shape = {});

/// A second Buffer on the same bytes.
[[nodiscard]] inline Buffer share(const Buffer& buffer) {
  BufferData data{.shape = buffer.shape()};
  data.share_bytes_of(data_of(buffer));
  return buffer_from(std::move(data));
}

/// Like `Buffer::clone`, but with the dtype too.
[[nodiscard]] Buffer typed_clone(const Buffer& buffer);

/// Raises E1103 unless a Buffer can have it.
void check_shape(std::span<const std::int64_t> shape);

/// The bytes of `payload` where they are.
[[nodiscard]] M::Buffer read_only_storage(const Package::Payload& payload);

/// A part of a buffer, in place. Both raise E1101 out of bounds, and the second E1102 if read-only.
[[nodiscard]] std::span<const std::uint8_t> readable_bytes(Detail::Handle buffer,
                                                           std::size_t offset, std::size_t size);
[[nodiscard]] std::span<std::uint8_t> writable_bytes(Detail::Handle buffer, std::size_t offset,
                                                     std::size_t size);

}  // namespace Mln
