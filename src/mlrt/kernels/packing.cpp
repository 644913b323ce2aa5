#include "mlrt/kernels/packing.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <mln/error.hpp>
#include <mln/message.hpp>

#include "base/half.hpp"
#include "mlrt/kernels/layout.hpp"

namespace M::Kernels {
namespace {

constexpr Mln::Error kWeightTooLarge{1290, "the weight {} is too large for `q8`"};

constexpr float kLargestStep = 127;
constexpr float kLargestHalf = 65504;

// Rounding the scale up, and not to the nearest f16, means that no weight is clipped.
Half scale_for(std::span<const float> group) {
  float largest = 0;
  for (const float weight : group) largest = std::max(largest, std::abs(weight));
  if (largest > kLargestStep * kLargestHalf) {
    Mln::raise(Mln::diagnostic(kWeightTooLarge, largest)
                   .with_help("check the checkpoint, or store these weights as `f32`"));
  }
  const Half nearest = Mln::float_to_f16(largest / kLargestStep);
  return Mln::f16_to_float(nearest) * kLargestStep < largest ? nearest + 1 : nearest;
}

void pack_group(std::span<const float> group, std::int64_t row, Q8Block& block) {
  block.scales[row] = scale_for(group);
  const float scale = Mln::f16_to_float(block.scales[row]);
  if (scale == 0) return;
  for (std::size_t i = 0; i < group.size(); ++i) {
    block.values[i / kQ8StepInputs][row][i % kQ8StepInputs] =
        static_cast<std::uint8_t>(std::lrint(group[i] / scale) + kQ8Bias);
  }
}

}  // namespace

std::int64_t f32_panel_bytes(std::int64_t inputs) {
  return inputs * kPanelRows * std::int64_t{sizeof(float)};
}

std::int64_t q8_panel_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kQ8Group) * std::int64_t{sizeof(Q8Block)};
}

std::int64_t q8_activation_row_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kQ8Group) * kActivationGroupBytes;
}

void pack_f32_panel(std::span<const float> rows, std::int64_t inputs,
                    std::span<std::uint8_t> panel) {
  for (std::int64_t input = 0; input < inputs; ++input) {
    float column[kPanelRows] = {};
    for (std::int64_t row = 0; row * inputs < std::ssize(rows); ++row) {
      column[row] = rows[row * inputs + input];
    }
    std::memcpy(&panel[input * sizeof column], column, sizeof column);
  }
}

void pack_q8_panel(std::span<const float> rows, std::int64_t inputs,
                   std::span<std::uint8_t> panel) {
  for (std::int64_t first = 0; first < inputs; first += kQ8Group) {
    Q8Block block{};
    std::memset(block.values, kQ8Bias, sizeof block.values);
    for (std::int64_t row = 0; row * inputs < std::ssize(rows); ++row) {
      pack_group(rows.subspan(row * inputs + first, lesser(kQ8Group, inputs - first)), row, block);
    }
    std::memcpy(&panel[first / kQ8Group * sizeof block], &block, sizeof block);
  }
}

}  // namespace M::Kernels
