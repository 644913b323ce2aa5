#include "mlrt/kernels/packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include <mln/error.hpp>
#include <mln/message.hpp>
#include <mlrt/q4_group.hpp>

#include "base/half.hpp"
#include "mlrt/kernels/layout.hpp"
#include "mlrt/kernels/widening.hpp"

namespace M::Kernels {
namespace {

constexpr Mln::Error kWeightTooLarge{1290, "the weight {} is too large for `{}`"};

[[noreturn]] void refuse(float weight, std::string_view codec) {
  Mln::raise(Mln::diagnostic(kWeightTooLarge, weight, codec)
                 .with_help("check the checkpoint, or store these weights as `f32`"));
}

float largest_magnitude(std::span<const float> group) {
  float largest = 0;
  for (const float weight : group) largest = std::max(largest, std::abs(weight));
  return largest;
}

constexpr float kLargestStep = 127;
constexpr float kLargestHalf = 65504;

Half to_f16(float weight) {
  const Half rounded = Mln::float_to_f16(weight);
  if (std::isfinite(weight) && std::isinf(widened(rounded))) refuse(weight, "f16");
  return rounded;
}

BFloat to_bf16(float weight) {
  const auto rounded = static_cast<BFloat>(Mln::float_to_bf16(weight));
  if (std::isfinite(weight) && std::isinf(widened(rounded))) refuse(weight, "bf16");
  return rounded;
}

template <typename Narrow>
void pack_floats(std::span<const float> rows, std::int64_t inputs, const Narrow& narrow,
                 std::span<std::uint8_t> panel) {
  for (std::int64_t input = 0; input < inputs; ++input) {
    decltype(narrow(0)) column[kPanelRows] = {};
    for (std::int64_t row = 0; row * inputs < std::ssize(rows); ++row) {
      column[row] = narrow(rows[row * inputs + input]);
    }
    std::memcpy(&panel[input * sizeof column], column, sizeof column);
  }
}

// Rounding the scale up, and not to the nearest f16, means that no weight is clipped.
Half scale_for(std::span<const float> group) {
  const float largest = largest_magnitude(group);
  if (largest > kLargestStep * kLargestHalf) refuse(largest, "q8");
  const Half nearest = Mln::float_to_f16(largest / kLargestStep);
  return Mln::f16_to_float(nearest) * kLargestStep < largest ? nearest + 1 : nearest;
}

void pack_group(std::span<const float> group, std::int64_t row, Q8Block& block) {
  block.scales[row] = scale_for(group);
  const float scale = Mln::f16_to_float(block.scales[row]);
  if (scale == 0) return;
  for (std::size_t i = 0; i < group.size(); ++i) {
    block.values[i / kStepInputs][row][i % kStepInputs] =
        static_cast<std::uint8_t>(std::lrint(group[i] / scale) + Q8Block::kBias);
  }
}

void pack_group(std::span<const float> group, std::int64_t row, Q4Block& block) {
  static_assert(Q4Group::kSize == kGroupInputs);
  const Q4Group rounded(group);
  if (std::isinf(static_cast<float>(rounded.scale()))) refuse(largest_magnitude(group), "q4");
  block.scales[row] = std::bit_cast<Half>(rounded.scale());
  const auto codes = rounded.codes();
  for (int step = 0; step < kGroupSteps; step += 2) {
    for (int i = 0; i < kStepInputs; ++i) {
      const int low = codes[step * kStepInputs + i] + Q4Block::kBias;
      const int high = codes[(step + 1) * kStepInputs + i] + Q4Block::kBias;
      block.values[step / 2][row][i] = low | high << 4;
    }
  }
}

// `zeros` is a byte of codes that all mean 0.
template <typename Block>
void pack_blocks(std::span<const float> rows, std::int64_t inputs, std::uint8_t zeros,
                 std::span<std::uint8_t> panel) {
  for (std::int64_t first = 0; first < inputs; first += kGroupInputs) {
    const std::int64_t count = lesser(kGroupInputs, inputs - first);
    Block block{};
    std::memset(block.values, zeros, sizeof block.values);
    for (std::int64_t row = 0; row * inputs < std::ssize(rows); ++row) {
      pack_group(rows.subspan(row * inputs + first, count), row, block);
    }
    std::memcpy(&panel[first / kGroupInputs * sizeof block], &block, sizeof block);
  }
}

}  // namespace

std::int64_t f32_panel_bytes(std::int64_t inputs) {
  return inputs * kPanelRows * std::int64_t{sizeof(float)};
}

std::int64_t half_panel_bytes(std::int64_t inputs) {
  return inputs * kPanelRows * std::int64_t{sizeof(Half)};
}

std::int64_t q8_panel_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kGroupInputs) * std::int64_t{sizeof(Q8Block)};
}

std::int64_t q4_panel_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kGroupInputs) * std::int64_t{sizeof(Q4Block)};
}

std::int64_t q8_activation_row_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kGroupInputs) * Q8Block::kActivationBytes;
}

std::int64_t q4_activation_row_bytes(std::int64_t inputs) {
  return blocks_of(inputs, kGroupInputs) * Q4Block::kActivationBytes;
}

void pack_f32_panel(std::span<const float> rows, std::int64_t inputs,
                    std::span<std::uint8_t> panel) {
  pack_floats(rows, inputs, [](float weight) { return weight; }, panel);
}

void pack_f16_panel(std::span<const float> rows, std::int64_t inputs,
                    std::span<std::uint8_t> panel) {
  pack_floats(rows, inputs, to_f16, panel);
}

void pack_bf16_panel(std::span<const float> rows, std::int64_t inputs,
                     std::span<std::uint8_t> panel) {
  pack_floats(rows, inputs, to_bf16, panel);
}

void pack_q8_panel(std::span<const float> rows, std::int64_t inputs,
                   std::span<std::uint8_t> panel) {
  pack_blocks<Q8Block>(rows, inputs, Q8Block::kBias, panel);
}

void pack_q4_panel(std::span<const float> rows, std::int64_t inputs,
                   std::span<std::uint8_t> panel) {
  pack_blocks<Q4Block>(rows, inputs, Q4Block::kBias * 0x11, panel);
}

}  // namespace M::Kernels
