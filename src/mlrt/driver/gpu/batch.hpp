#pragma once

// Work in the form that a vendor's API takes: no slots, no primitives and no odd fills.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace M::Gpu {

class Kernel;

/// Bytes of one of the vendor's allocations.
struct Region {
  std::uint64_t block = 0;  ///< `Block::handle`.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  [[nodiscard]] Region part(std::uint64_t start, std::uint64_t size) const {
    return {block, offset + start, size};
  }
  [[nodiscard]] bool overlaps(const Region& other) const {
    return block == other.block && offset < other.offset + other.length &&
           other.offset < offset + length;
  }
  bool operator==(const Region&) const = default;
};

/// None of its regions is empty.
struct Step {
  enum class Kind : std::uint8_t {
    Launch,
    Copy,       ///< From the first region to the second. They do not overlap.
    Fill,       ///< With the one constant. The region is made of whole, aligned words.
    Product,    ///< Input, weights and output; rows, outputs and inputs. See `DenseProduct`.
    Barrier,    ///< The steps between two of these may overlap.
    Timestamp,  ///< Taken when the steps before it have ended.
  };

  Kind kind;
  const Kernel* kernel = nullptr;
  std::array<std::uint32_t, 3> workgroups{};
  std::uint32_t first_region = 0;
  std::uint32_t region_count = 0;
  std::uint32_t first_constant = 0;
  std::uint32_t constant_count = 0;

  bool operator==(const Step&) const = default;
};

/// What is given to the device at once. It starts after the batch before it on its Stream has
/// ended, and the host sees what it wrote when it has ended itself.
struct Batch {
  void add(Step step, std::span<const Region> step_regions = {},
           std::span<const std::uint32_t> step_constants = {}) {
    step.first_region = regions.size();
    step.region_count = step_regions.size();
    step.first_constant = constants.size();
    step.constant_count = step_constants.size();
    steps.push_back(step);
    regions.insert(regions.end(), step_regions.begin(), step_regions.end());
    constants.insert(constants.end(), step_constants.begin(), step_constants.end());
  }

  void clear() {
    steps.clear();
    regions.clear();
    constants.clear();
  }

  [[nodiscard]] std::span<const Region> regions_of(const Step& step) const {
    return {regions.data() + step.first_region, step.region_count};
  }
  [[nodiscard]] std::span<const std::uint32_t> constants_of(const Step& step) const {
    return {constants.data() + step.first_constant, step.constant_count};
  }

  bool operator==(const Batch&) const = default;

  std::vector<Step> steps;
  std::vector<Region> regions;
  std::vector<std::uint32_t> constants;
};

}  // namespace M::Gpu
