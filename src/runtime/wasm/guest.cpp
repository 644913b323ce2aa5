#include "runtime/wasm/guest.hpp"

#include <utility>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

constexpr Error kBadHandle{3203, "orchestration used {}, which is not a Buffer that it holds"};
constexpr Error kTooManyBuffers{3203, "orchestration holds {} Buffers, which is the limit"};
constexpr Error kTooLarge{3203, "a Buffer of {} bytes is too large for Wasm's 32-bit sizes"};
constexpr Error kBadAddress{3204, "orchestration passed {} bytes at {}, outside its memory"};

constexpr std::size_t kMaxBuffers = 1'000'000;

/// A state is counted once, when it is made, and an asset is a part of the file.
std::uint64_t counted_bytes(const Buffer& buffer) {
  const BufferData& data = data_of(buffer);
  return data.state || data.storage.is_read_only() ? 0 : buffer.size();
}

}  // namespace

BufferTable::~BufferTable() {
  for (const auto& [handle, buffer] : buffers_) quota_.remove_buffer(counted_bytes(buffer));
}

std::uint32_t BufferTable::add(Buffer buffer) {
  if (buffers_.size() == kMaxBuffers) raise(kTooManyBuffers, kMaxBuffers);
  if (buffer.size() > UINT32_MAX) raise(kTooLarge, buffer.size());
  const std::uint64_t bytes = counted_bytes(buffer);
  quota_.check_buffer(bytes);
  // Numbers are not reused until they wrap, so that a stale one is caught.
  do {
    ++last_;
  } while (last_ == 0 || buffers_.contains(last_));
  buffers_.emplace(last_, std::move(buffer));
  quota_.add_buffer(bytes);
  return last_;
}

Buffer& BufferTable::at(std::uint32_t handle) {
  if (handle == 0) return empty_;
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) raise(kBadHandle, handle);
  return found->second;
}

Buffer BufferTable::take(std::uint32_t handle) {
  Buffer buffer = std::move(at(handle));
  buffers_.erase(handle);
  quota_.remove_buffer(counted_bytes(buffer));
  return buffer;
}

void GuestMemory::attach(wasmtime_context_t* context, wasmtime_memory_t memory) {
  context_ = context;
  memory_ = memory;
}

std::span<std::byte> GuestMemory::bytes(std::uint64_t address, std::uint64_t size) const {
  if (size == 0) return {};
  const std::size_t limit = context_ != nullptr ? wasmtime_memory_data_size(context_, &memory_) : 0;
  if (!in_bounds(address, size, limit)) raise(kBadAddress, size, address);
  return {reinterpret_cast<std::byte*>(wasmtime_memory_data(context_, &memory_)) + address, size};
}

std::string_view GuestMemory::text(std::uint32_t address, std::uint32_t size) const {
  return {reinterpret_cast<const char*>(bytes(address, size).data()), size};
}

}  // namespace Mln
