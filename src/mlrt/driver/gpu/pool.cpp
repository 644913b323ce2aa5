#include "mlrt/driver/gpu/pool.hpp"

#include <algorithm>

#include "base/checked.hpp"
#include "mlrt/driver/errors.hpp"

namespace M::Gpu {
namespace {

/// What CUDA's own allocations have, and the most that Vulkan may ask of a binding.
constexpr std::uint64_t kPieceAlignment = 256;
/// Shared slabs double from the first size to the second, so that a small graph takes little.
constexpr std::uint64_t kMinSlabBytes = 4 << 20;
constexpr std::uint64_t kMaxSharedSlabBytes = 64 << 20;
/// A larger piece gets a slab of its own size, so that no slab wastes over a quarter.
constexpr std::uint64_t kMaxSharedPieceBytes = kMaxSharedSlabBytes / 4;
/// Unused slabs that stay, for the inputs and results of the next call.
constexpr std::uint64_t kSpareBytes = 256 << 20;

}  // namespace

Pool::Piece Pool::take(std::size_t size) {
  backend_.require_usable();
  const std::uint64_t limit =
      backend_.capabilities().max_block_bytes / kPieceAlignment * kPieceAlignment;
  if (size > limit) {
    backend_.raise_out_of_memory(
        Mln::message("{} bytes were asked for, and one buffer has at most {}", size, limit));
  }
  const std::uint64_t length = Mln::round_up(std::max<std::size_t>(size, 1), kPieceAlignment);

  const std::lock_guard lock(mutex_);
  Slab* slab = nullptr;
  Holes::iterator best;
  for (Slab& candidate : slabs_) {
    // A small piece would keep a large slab from being freed.
    if (candidate.size > std::max(kMaxSharedSlabBytes, 2 * length)) continue;
    for (auto hole = candidate.holes.begin(); hole != candidate.holes.end(); ++hole) {
      if (hole->second < length || (slab != nullptr && hole->second >= best->second)) continue;
      slab = &candidate;
      best = hole;
    }
  }
  if (slab == nullptr) {
    slab = &grow(length);
    best = slab->holes.begin();
  }

  auto hole = slab->holes.extract(best);
  const std::uint64_t offset = hole.key();
  hole.key() += length;
  hole.mapped() -= length;
  if (hole.mapped() != 0) slab->holes.insert(std::move(hole));
  const Block& block = *slab->block;
  return {{block.handle, offset, length}, is_host_visible_ ? block.mapped + offset : nullptr};
}

void Pool::give_back(const Region& region) noexcept try {
  const std::lock_guard lock(mutex_);
  const auto slab =
      std::ranges::find(slabs_, region.block, [](const Slab& each) { return each.block->handle; });
  Holes& holes = slab->holes;
  const auto join_with_next = [&](Holes::iterator hole) {
    const auto next = std::next(hole);
    if (next == holes.end() || hole->first + hole->second != next->first) return;
    hole->second += next->second;
    holes.erase(next);
  };
  const auto freed = holes.emplace(region.offset, region.length).first;
  join_with_next(freed);
  if (freed != holes.begin()) join_with_next(std::prev(freed));
  if (!slab->is_unused()) return;
  slabs_.splice(slabs_.end(), slabs_, slab);
  trim(kSpareBytes);
} catch (const std::bad_alloc&) {
  return;  // With no room to note the hole, the piece stays taken until the device closes.
}

void Pool::release_spares() {
  const std::lock_guard lock(mutex_);
  trim(0);
}

std::optional<Region> Pool::find(std::span<const std::uint8_t> bytes) const {
  const std::lock_guard lock(mutex_);
  for (const Slab& slab : slabs_) {
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(bytes.data()) -
                                 reinterpret_cast<std::uintptr_t>(slab.block->mapped);
    if (Mln::in_bounds(offset, bytes.size(), slab.size)) {
      return Region{slab.block->handle, offset, bytes.size()};
    }
  }
  return std::nullopt;
}

Pool::Slab& Pool::grow(std::uint64_t size) {
  const auto add = [&](std::uint64_t bytes) -> Slab& {
    return slabs_.emplace_back(
        Slab{backend_.allocate(bytes, is_host_visible_), bytes, {{0, bytes}}});
  };
  std::uint64_t held = 0;
  for (const Slab& slab : slabs_) held += slab.size;
  const std::uint64_t shared = std::clamp(held, kMinSlabBytes, kMaxSharedSlabBytes);
  if (size > kMaxSharedPieceBytes || size >= shared) return add(size);
  try {
    return add(shared);
  } catch (const Mln::Diagnostic& failure) {
    if (failure.number() != DriverErrors::kOutOfDeviceMemory.code) throw;
    return add(size);
  }
}

void Pool::trim(std::uint64_t kept_bytes) {
  for (auto slab = slabs_.end(); slab != slabs_.begin();) {
    if (!(--slab)->is_unused()) continue;
    if (slab->size <= kept_bytes) {
      kept_bytes -= slab->size;
    } else {
      backend_.invalidate_recordings();
      slab = slabs_.erase(slab);
    }
  }
}

}  // namespace M::Gpu
