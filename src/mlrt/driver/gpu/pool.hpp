#pragma once

#include <list>
#include <map>
#include <mutex>

#include "mlrt/driver/gpu/backend.hpp"

namespace M::Gpu {

/// Cuts allocations out of a few large Blocks: a vendor's own are slow, and Vulkan may allow only
/// 4,096 of them. Any thread may use it.
class Pool {
 public:
  struct Piece {
    Region region;  ///< Padded, and never empty.
    std::uint8_t* mapped;
  };

  Pool(Backend& backend, bool is_host_visible)
      : backend_(backend), is_host_visible_(is_host_visible) {}

  [[nodiscard]] Piece take(std::size_t size);
  void give_back(const Region& region) noexcept;

  /// Frees the slabs that it keeps for later.
  void release_spares();

  /// Where the device sees `bytes`, if they are in this pool.
  [[nodiscard]] std::optional<Region> find(std::span<const std::uint8_t> bytes) const;

 private:
  /// Their lengths by their offsets. No two touch.
  using Holes = std::map<std::uint64_t, std::uint64_t>;

  struct Slab {
    [[nodiscard]] bool is_unused() const { return !holes.empty() && holes.begin()->second == size; }

    std::unique_ptr<Block> block;
    std::uint64_t size;
    Holes holes;
  };

  Slab& grow(std::uint64_t size);
  /// Frees unused slabs, those that have been so longest first, until they come to `kept_bytes`.
  void trim(std::uint64_t kept_bytes);

  Backend& backend_;
  bool is_host_visible_;
  mutable std::mutex mutex_;
  std::list<Slab> slabs_;
};

}  // namespace M::Gpu
