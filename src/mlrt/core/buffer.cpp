#include <mlrt/buffer.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <utility>

#include <mln/error.hpp>
#include <mlrt/mapping.hpp>

#include "base/checked.hpp"

namespace M {
namespace {

constexpr Mln::Error kOutOfMemory{3510, "cannot allocate {} bytes"};
constexpr Mln::Error kOutOfBounds{3511, "{} bytes at offset {} do not fit in a buffer of {} bytes"};
constexpr Mln::Error kReadOnly{3512, "cannot write to a read-only buffer"};
constexpr Mln::Error kNotHostVisible{3513,
                                     "the buffer is in device memory, which the host cannot map"};

/// Below this, clearing the bytes is cheaper than a system call and its page faults.
constexpr std::size_t kLazyZeroBytes = std::size_t{64} << 10;

[[noreturn]] void raise_out_of_memory(std::size_t size) {
  Mln::raise(Mln::diagnostic(kOutOfMemory, size).with_help("use a smaller input, or free memory"));
}

void check_bounds(std::size_t offset, std::size_t length, std::size_t size) {
  if (!Mln::in_bounds(offset, length, size)) Mln::raise(kOutOfBounds, length, offset, size);
}

}  // namespace

Buffer Buffer::allocate(std::size_t size) {
  if (size > std::numeric_limits<std::ptrdiff_t>::max()) raise_out_of_memory(size);
  const std::size_t padded = Mln::round_up(std::max<std::size_t>(size, 1), kBufferAlignment);
  auto* data = static_cast<std::uint8_t*>(std::aligned_alloc(kBufferAlignment, padded));
  if (data == nullptr) raise_out_of_memory(size);
  return wrap({data, size}, {data, [](std::uint8_t* memory) { std::free(memory); }});
}

Buffer Buffer::zeroed(std::size_t size) {
  if (size < kLazyZeroBytes) {
    Buffer buffer = allocate(size);
    std::memset(buffer.data_, 0, size);
    return buffer;
  }
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) raise_out_of_memory(size);
  // With huge pages, one byte in each layer of a cache would cost 2 MiB.
  madvise(data, size, MADV_NOHUGEPAGE);
  return wrap({static_cast<std::uint8_t*>(data), size},
              {data, [size](void* memory) { munmap(memory, size); }});
}

Buffer Buffer::copy_of(std::span<const std::uint8_t> bytes) {
  Buffer buffer = allocate(bytes.size());
  buffer.write(0, bytes);
  return buffer;
}

Buffer Buffer::wrap(std::span<std::uint8_t> bytes, std::shared_ptr<const void> owner) {
  Buffer buffer;
  buffer.owner_ = std::move(owner);
  buffer.data_ = bytes.data();
  buffer.size_ = bytes.size();
  return buffer;
}

Buffer Buffer::wrap_read_only(std::span<const std::uint8_t> bytes,
                              std::shared_ptr<const void> owner) {
  Buffer buffer = wrap({const_cast<std::uint8_t*>(bytes.data()), bytes.size()}, std::move(owner));
  buffer.read_only_ = true;
  return buffer;
}

Buffer Buffer::mapped(Mapping mapping) {
  const auto owner = std::make_shared<const Mapping>(std::move(mapping));
  Buffer buffer = wrap_read_only(owner->bytes, owner);
  buffer.is_mapped_ = true;
  return buffer;
}

Buffer Buffer::on_device(std::shared_ptr<DeviceMemory> memory, std::size_t size) {
  Buffer buffer;
  buffer.device_memory_ = memory.get();
  buffer.owner_ = std::move(memory);
  buffer.size_ = size;
  return buffer;
}

std::span<std::uint8_t> Buffer::mutable_bytes() const {
  if (read_only_) Mln::raise(kReadOnly);
  if (!is_host_visible()) raise_not_host_visible();
  return {data_, size_};
}

void Buffer::read(std::size_t offset, std::span<std::uint8_t> destination) const {
  check_bounds(offset, destination.size(), size_);
  if (destination.empty()) return;
  if (!is_host_visible()) return device_memory_->read(device_offset_ + offset, destination);
  std::memmove(destination.data(), data_ + offset, destination.size());
}

void Buffer::write(std::size_t offset, std::span<const std::uint8_t> source) const {
  if (read_only_) Mln::raise(kReadOnly);
  check_bounds(offset, source.size(), size_);
  if (source.empty()) return;
  if (!is_host_visible()) return device_memory_->write(device_offset_ + offset, source);
  std::memmove(data_ + offset, source.data(), source.size());
}

Buffer Buffer::slice(std::size_t offset, std::size_t length) const {
  check_bounds(offset, length, size_);
  Buffer part = *this;
  part.size_ = length;
  if (is_host_visible()) {
    part.data_ += offset;
  } else {
    part.device_offset_ += offset;
  }
  return part;
}

void Buffer::raise_not_host_visible() {
  Mln::raise(Mln::diagnostic(kNotHostVisible).with_help("copy with `read` or `write`"));
}

}  // namespace M
