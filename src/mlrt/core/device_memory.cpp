#include <algorithm>

#include <mlrt/buffer.hpp>

namespace M {
namespace {

template <typename Use>
void for_each_piece(std::size_t size, const Use& use) {
  constexpr std::size_t kPieceBytes = std::size_t{4} << 20;
  const Buffer room = Buffer::allocate(std::min(size, kPieceBytes));
  for (std::size_t done = 0; done < size; done += room.size()) {
    use(done, room.mutable_bytes().first(std::min(room.size(), size - done)));
  }
}

}  // namespace

void DeviceMemory::read_pieces(std::size_t offset, std::size_t size, const Drain& drain) const {
  for_each_piece(size, [&](std::size_t done, std::span<std::uint8_t> piece) {
    read(offset + done, piece);
    drain(piece);
  });
}

void DeviceMemory::write_pieces(std::size_t offset, std::size_t size, const Fill& fill) {
  for_each_piece(size, [&](std::size_t done, std::span<std::uint8_t> piece) {
    fill(piece);
    write(offset + done, piece);
  });
}

}  // namespace M
