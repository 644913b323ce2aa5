#pragma once

// How weight matrices are stored: one layout for every instruction set, used straight from the
// mapped file.

#include <cstdint>
#include <span>

namespace M::Kernels {

/// A packed [outputs, inputs] matrix is a sequence of panels, each of this many output rows. The
/// last one is filled up with zeros.
inline constexpr std::int64_t kPanelRows = 16;

/// `q8` has one f16 scale per group of this many inputs. The last group is filled up with zeros.
inline constexpr std::int64_t kQ8Group = 32;

[[nodiscard]] std::int64_t f32_panel_bytes(std::int64_t inputs);
[[nodiscard]] std::int64_t q8_panel_bytes(std::int64_t inputs);

/// Fill `panel` from `rows`, which holds 1 to `kPanelRows` rows of `inputs` finite values. The
/// bytes are the same on every machine.
void pack_f32_panel(std::span<const float> rows, std::int64_t inputs,
                    std::span<std::uint8_t> panel);
void pack_q8_panel(std::span<const float> rows, std::int64_t inputs, std::span<std::uint8_t> panel);

/// Room that `mln_quantize_q8` has for each row.
[[nodiscard]] std::int64_t q8_activation_row_bytes(std::int64_t inputs);

}  // namespace M::Kernels
