#include "runtime/buffer_data.hpp"

#include <algorithm>
#include <utility>

#include "base/checked.hpp"
#include "base/max_rank.hpp"
#include "runtime/portable/buffer_calls.hpp"

namespace Mln {
namespace {

using Detail::Handle;

constexpr Error kOutOfBounds{1101, "{} bytes at offset {} do not fit in a Buffer of {} bytes"};
constexpr Error kReadOnly{1102, "cannot write to a read-only Buffer, such as an asset"};
constexpr Error kRankTooHigh{1103, "a Buffer has at most {} dimensions, not {}"};
constexpr Error kBadShape{1103, "a Buffer cannot have the shape {}"};

Handle new_handle(BufferData data) {
  return reinterpret_cast<Handle>(new BufferData(std::move(data)));
}

const BufferData& data_in_bounds(Handle buffer, std::size_t offset, std::size_t size) {
  const BufferData& data = data_of(buffer);
  const std::size_t whole = data.storage.size();
  if (!in_bounds(offset, size, whole)) raise(kOutOfBounds, size, offset, whole);
  return data;
}

const BufferData& writable_data(Handle buffer, std::size_t offset, std::size_t size) {
  const BufferData& data = data_in_bounds(buffer, offset, size);
  if (data.storage.is_read_only()) {
    raise(diagnostic(kReadOnly).with_help("write to its `clone()`"));
  }
  return data;
}

void read_from(const BufferData& data, std::size_t offset, std::span<std::uint8_t> destination) {
  data.state ? data.state->read(offset, destination) : data.storage.read(offset, destination);
}

}  // namespace

M::Buffer BufferData::copy_of_bytes() const {
  M::Buffer copy = M::Buffer::allocate(storage.size());
  read_from(*this, 0, copy.mutable_bytes());
  return copy;
}

const BufferData& data_of(Handle buffer) {
  static const BufferData empty;
  return buffer == 0 ? empty : *reinterpret_cast<const BufferData*>(buffer);
}

Buffer buffer_from(BufferData data) {
  return Detail::BufferAccess::adopt(new_handle(std::move(data)));
}

Buffer make_buffer(M::Buffer storage, std::vector<std::int64_t> shape) {
  return buffer_from({std::move(storage), std::move(shape)});
}

Buffer make_state(std::shared_ptr<M::StateBuffer> state, std::vector<std::int64_t> shape) {
  return buffer_from(
      {.storage = state->home(), .shape = std::move(shape), .state = std::move(state)});
}

Buffer typed_clone(const Buffer& buffer) {
  const BufferData& data = data_of(buffer);
  return buffer_from({data.copy_of_bytes(), data.shape, data.dtype, data.dtype_binds});
}

void check_shape(std::span<const std::int64_t> shape) {
  if (shape.size() > kMaxRank) raise(kRankTooHigh, kMaxRank, shape.size());
  if (!element_count(shape)) raise(kBadShape, shape);
}

M::Buffer read_only_storage(const Package::Payload& payload) {
  return M::Buffer::wrap_read_only(payload.bytes(), std::make_shared<Package::Payload>(payload));
}

std::span<const std::uint8_t> readable_bytes(Handle buffer, std::size_t offset, std::size_t size) {
  return data_in_bounds(buffer, offset, size).on_host().bytes().subspan(offset, size);
}

std::span<std::uint8_t> writable_bytes(Handle buffer, std::size_t offset, std::size_t size) {
  return writable_data(buffer, offset, size).on_host().mutable_bytes().subspan(offset, size);
}

namespace Calls {

Handle buffer_create(std::size_t size, std::span<const std::int64_t> shape) {
  check_shape(shape);
  return new_handle({M::Buffer::zeroed(size), {shape.begin(), shape.end()}});
}

Handle buffer_share(Handle buffer) {
  return new_handle(data_of(buffer));
}

void buffer_release(Handle buffer) noexcept {
  delete reinterpret_cast<BufferData*>(buffer);
}

std::size_t buffer_size(Handle buffer) {
  return data_of(buffer).storage.size();
}

std::vector<std::int64_t> buffer_shape(Handle buffer) {
  return data_of(buffer).shape;
}

void buffer_read(Handle buffer, std::size_t offset, std::span<std::byte> destination) {
  read_from(data_in_bounds(buffer, offset, destination.size()), offset,
            {reinterpret_cast<std::uint8_t*>(destination.data()), destination.size()});
}

void buffer_write(Handle buffer, std::size_t offset, std::span<const std::byte> source) {
  const BufferData& data = writable_data(buffer, offset, source.size());
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(source.data()), source.size());
  data.state ? data.state->write(offset, bytes) : data.storage.write(offset, bytes);
}

void buffer_copy(Handle source, Handle destination) {
  const BufferData& from = data_of(source);
  const BufferData& to = writable_data(destination, 0, from.storage.size());
  if (!to.state) return read_from(from, 0, to.storage.mutable_bytes().first(from.storage.size()));
  // Neither state leaves its device.
  const M::Buffer bytes = from.state ? from.state->current().value_or(from.storage) : from.storage;
  to.state->write(0, (bytes.is_host_visible() ? bytes : from.copy_of_bytes()).bytes());
}

}  // namespace Calls
}  // namespace Mln
