#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include <mlrt/buffer.hpp>

namespace M {

/// Bytes that outlast a call, and stay on the device that last used them. They have a fixed home in
/// host memory, and at most one copy elsewhere. They start as zeros.
///
/// Any thread may call, but as with a Buffer, a write must not overlap another use. Whatever needs
/// bytes that were only on a device which is now lost throws that device's Diagnostic.
class StateBuffer {
 public:
  explicit StateBuffer(std::size_t size) : home_(Buffer::zeroed(size)) {}

  [[nodiscard]] std::size_t size() const { return home_.size(); }

  /// Wherever the bytes are, without moving them. A write of all of them needs no device.
  void read(std::size_t offset, std::span<std::uint8_t> destination) const;
  void write(std::size_t offset, std::span<const std::uint8_t> source);

  /// For its address and size: the bytes may be stale.
  [[nodiscard]] const Buffer& home() const { return home_; }
  /// Brings the bytes home, to be read or written there until a device next uses them.
  const Buffer& on_host();
  /// Likewise for ever, for someone who keeps a pointer to them.
  const Buffer& pin();
  [[nodiscard]] bool is_pinned() const;
  /// Like `on_host` for someone who will replace the bytes: they may be stale, and need no device.
  const Buffer& discard_copy();

  /// For whoever runs work on a device: where the bytes are now, or nothing if they are still the
  /// zeros that they started as.
  [[nodiscard]] std::optional<Buffer> current() const;
  /// `copy` has the current bytes, and takes the place of any other. Not for a pinned state.
  void keep_copy(Buffer copy);
  /// Work is about to change that copy.
  void change_copy();

 private:
  const Buffer home_;
  mutable std::mutex mutex_;
  std::optional<Buffer> copy_;  // never stale
  bool is_home_stale_ = false;
  bool is_untouched_ = true;
  bool is_pinned_ = false;
};

}  // namespace M
