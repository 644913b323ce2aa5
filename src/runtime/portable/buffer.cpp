#include <mln/buffer.hpp>

#include <utility>

#include "runtime/portable/buffer_calls.hpp"

namespace Mln {

Buffer::Buffer(std::size_t size) : Buffer(size, {}) {}

Buffer::Buffer(std::size_t size, std::vector<std::int64_t> shape)
    : handle_(Calls::buffer_create(size, shape)), size_(size), shape_(std::move(shape)) {}

Buffer::Buffer(std::span<const std::byte> bytes) : Buffer(bytes.size()) {
  write(bytes);
}

Buffer::Buffer(Buffer&& other) noexcept
    : handle_(std::exchange(other.handle_, 0)),
      size_(std::exchange(other.size_, 0)),
      shape_(std::exchange(other.shape_, {})) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(handle_, taken.handle_);
  std::swap(size_, taken.size_);
  std::swap(shape_, taken.shape_);
  return *this;
}

Buffer::~Buffer() {
  if (handle_ != 0) Calls::buffer_release(handle_);
}

void Buffer::read(std::size_t offset, std::span<std::byte> destination) const {
  Calls::buffer_read(handle_, offset, destination);
}

void Buffer::write(std::size_t offset, std::span<const std::byte> source) {
  Calls::buffer_write(handle_, offset, source);
}

std::uint8_t Buffer::byte_at(std::size_t index) const {
  std::uint8_t value = 0;
  read(index, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

void Buffer::write_byte(std::size_t index, std::uint8_t value) {
  write(index, std::as_bytes(std::span(&value, 1)));
}

Buffer Buffer::clone() const {
  Buffer copy(size_, shape_);
  Detail::BufferAccess::copy(*this, copy);
  return copy;
}

namespace Detail {

Handle BufferAccess::release(Buffer buffer) {
  return std::exchange(buffer.handle_, 0);
}

Buffer BufferAccess::adopt(Handle owned) {
  Buffer buffer;
  buffer.handle_ = owned;
  buffer.size_ = Calls::buffer_size(owned);
  buffer.shape_ = Calls::buffer_shape(owned);
  return buffer;
}

Buffer BufferAccess::share(Handle borrowed) {
  return adopt(Calls::buffer_share(borrowed));
}

void BufferAccess::copy(const Buffer& source, Buffer& destination) {
  Calls::buffer_copy(source.handle_, destination.handle_);
}

}  // namespace Detail
}  // namespace Mln
