#include <sys/mman.h>
#include <unistd.h>

#include <mln/package.hpp>

#include "base/checked.hpp"
#include "base/cpu_level.hpp"
#include "base/mapped_file.hpp"

namespace Mln::Package {
namespace {

constexpr Error kOutside{3611, "{} bytes at offset {} lie outside a payload of {} bytes"};

}  // namespace

std::string host_platform() {
  return "linux-" + std::string(host_architecture());
}

Payload Payload::file(const std::string& path, bool stays_open) {
  const auto mapping = std::make_shared<const MappedFile>(path, stays_open);
  Payload payload;
  payload.owner_ = mapping;
  payload.bytes_ = mapping->bytes();
  payload.descriptor_ = mapping->descriptor();
  payload.mapped_ = true;
  return payload;
}

Payload Payload::copy(std::span<const std::uint8_t> bytes) {
  const auto owned = std::make_shared<const std::vector<std::uint8_t>>(bytes.begin(), bytes.end());
  Payload payload;
  payload.owner_ = owned;
  payload.bytes_ = *owned;
  return payload;
}

Payload Payload::copy(std::string_view text) {
  return copy(std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

Payload Payload::slice(std::size_t offset, std::size_t size) const {
  if (!in_bounds(offset, size, bytes_.size())) raise(kOutside, size, offset, bytes_.size());
  Payload part = *this;
  part.bytes_ = bytes_.subspan(offset, size);
  part.offset_ += offset;
  return part;
}

void Payload::evict() const {
  if (!mapped_ || empty()) return;
  const auto address = reinterpret_cast<std::uintptr_t>(bytes_.data());
  const std::size_t into_page = address % static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  ::madvise(reinterpret_cast<void*>(address - into_page), into_page + size(), MADV_DONTNEED);
}

}  // namespace Mln::Package
