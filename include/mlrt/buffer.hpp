#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace M {

/// Compiled graphs assume that every buffer starts at a multiple of this.
inline constexpr std::size_t kBufferAlignment = 64;

struct Mapping;

/// An allocation that the host cannot map. A driver derives from it; bounds are already checked.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  virtual void read(std::size_t offset, std::span<std::uint8_t> destination) const = 0;
  virtual void write(std::size_t offset, std::span<const std::uint8_t> source) = 0;

  /// Like `read` and `write`, in pieces that the callback sees in order, and that it may end by
  /// throwing. A driver overrides them to show its pinned memory, and to copy one piece while the
  /// callback has another. By default a piece goes through the heap.
  using Drain = std::function<void(std::span<const std::uint8_t> piece)>;
  using Fill = std::function<void(std::span<std::uint8_t> piece)>;
  virtual void read_pieces(std::size_t offset, std::size_t size, const Drain& drain) const;
  virtual void write_pieces(std::size_t offset, std::size_t size, const Fill& fill);

  /// For CUDA memory: calls `use` with the allocation's address while its context is current, and
  /// returns true.
  virtual bool with_cuda_address(const std::function<void(void*)>& /*use*/) const { return false; }
};

/// A range of host or device memory. Copies and slices share the bytes and keep them alive, so a
/// Buffer may outlive whatever made it. As with `std::span`, `const` does not protect the bytes.
///
/// Failures throw Diagnostic: E3510 out of memory, E3511 out of bounds, E3512 read-only, E3513 not
/// visible to the host.
class Buffer {
 public:
  /// No bytes.
  Buffer() = default;

  /// Aligned host memory with unspecified contents.
  [[nodiscard]] static Buffer allocate(std::size_t size);

  /// Aligned host memory, all zero. A page of a large one costs nothing until it is written.
  [[nodiscard]] static Buffer zeroed(std::size_t size);

  /// An aligned, writable copy.
  [[nodiscard]] static Buffer copy_of(std::span<const std::uint8_t> bytes);

  /// Somebody else's memory, uncopied, which stays valid while `owner` lives.
  [[nodiscard]] static Buffer wrap_read_only(std::span<const std::uint8_t> bytes,
                                             std::shared_ptr<const void> owner);
  [[nodiscard]] static Buffer wrap(std::span<std::uint8_t> bytes,
                                   std::shared_ptr<const void> owner);

  /// The bytes of `mapping`, read-only.
  [[nodiscard]] static Buffer mapped(Mapping mapping);

  /// For drivers: the first `size` bytes of `memory`.
  [[nodiscard]] static Buffer on_device(std::shared_ptr<DeviceMemory> memory, std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  [[nodiscard]] bool is_host_visible() const { return device_memory_ == nullptr; }

  /// The bytes in place, for a host-visible buffer.
  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    if (!is_host_visible()) raise_not_host_visible();
    return {data_, size_};
  }
  [[nodiscard]] std::span<std::uint8_t> mutable_bytes() const;

  /// Copies to or from any kind of memory.
  void read(std::size_t offset, std::span<std::uint8_t> destination) const;
  void write(std::size_t offset, std::span<const std::uint8_t> source) const;

  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t length) const;

  /// For drivers: the allocation, or null if host-visible, and where in it this buffer starts.
  [[nodiscard]] DeviceMemory* device_memory() const { return device_memory_; }
  [[nodiscard]] std::size_t device_offset() const { return device_offset_; }

  /// For drivers: what it is a part of, if it came from `mapped`, or else null.
  [[nodiscard]] const Mapping* mapping() const {
    return is_mapped_ ? static_cast<const Mapping*>(owner_.get()) : nullptr;
  }

 private:
  [[noreturn]] static void raise_not_host_visible();

  std::shared_ptr<const void> owner_;
  std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
  DeviceMemory* device_memory_ = nullptr;
  std::size_t device_offset_ = 0;
  bool read_only_ = false;
  bool is_mapped_ = false;
};

}  // namespace M
