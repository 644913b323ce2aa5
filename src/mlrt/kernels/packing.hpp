#pragma once

// How weight matrices are stored: one layout for every instruction set, used straight from the
// mapped file. These layouts are part of the file format. Numbers are little-endian.
//
// An `f32` panel is `f32 [inputs][16]`: for each input, the weights of the panel's 16 rows.
//
// A `q8` panel is one block of 544 bytes for each group of 32 inputs:
//
//     u8  values[8][16][4]   values[s][r][i] is q + 128, for row r and input 4 * s + i
//     f16 scales[16]         the weight is q * scales[r], with q from -128 to 127
//
// Each `s` is the unsigned operand of one AVX-512 `vpdpbusd`, two AVX2 vectors, or, with the top
// bits flipped, four vectors for NEON's `sdot` by element.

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
/// bytes are the same on every machine. A `q8` weight is off by at most half of its scale, which is
/// the least f16 that reaches the group's largest magnitude in 127 steps.
///
/// `pack_q8_panel` throws Diagnostic if there is no such f16: from about 8.3 million on.
void pack_f32_panel(std::span<const float> rows, std::int64_t inputs,
                    std::span<std::uint8_t> panel);
void pack_q8_panel(std::span<const float> rows, std::int64_t inputs, std::span<std::uint8_t> panel);

/// Room that `mln_quantize_q8` has for each row: 72 bytes a group.
[[nodiscard]] std::int64_t q8_activation_row_bytes(std::int64_t inputs);

}  // namespace M::Kernels
