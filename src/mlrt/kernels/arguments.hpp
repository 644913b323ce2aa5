#pragma once

// The names and operands of the standard kernel primitives.
//
// Artifacts call these by name, so each name, its struct and the layouts in `packing.hpp` are part
// of the file format: add new names, and never change a released one.
//
// Tensors are dense and row-major. An output never overlaps an input. `rows` may be 0. A row's
// result does not depend on the other rows, on their number or on the number of tiles.
//
// On a GPU, each tensor is a binding that starts at a multiple of 16 bytes, each scalar a constant
// of 32 bits, and there is no tile. There is no `mln_quantize_*`: the input of every product is
// plain f32. The number of rows chooses the kernel, and so may change how a result is rounded.

#include <cstdint>

#include <mlrt/kernel_primitive.hpp>

namespace M::Kernels {

/// `mln_quantize_q8`, `mln_quantize_q4`: prepares f32 activations for the product of that suffix.
struct QuantizeArguments {
  KernelBuffer input;   ///< f32 [rows, inputs]
  KernelBuffer output;  ///< `rows * q*_activation_row_bytes(inputs)` bytes, private to the kernels
  std::int64_t rows;
  std::int64_t inputs;
  KernelTile tile;
};

/// `mln_matmul_f32`, `mln_matmul_f16`, `mln_matmul_bf16`, `mln_matmul_q8`, `mln_matmul_q4`:
/// output = input * transpose(weights).
struct MatMulArguments {
  KernelBuffer input;    ///< f32 [rows, inputs]; for `q8` and `q4` on a CPU, from `mln_quantize_*`
  KernelBuffer weights;  ///< packed [outputs, inputs]
  KernelBuffer output;   ///< f32 [rows, outputs]
  std::int64_t rows;
  std::int64_t outputs;
  std::int64_t inputs;
  KernelTile tile;
};

/// `mln_linear_*`, with the same suffixes: that product plus a bias, through the exact GELU, plus a
/// residual. Each of the three is left out, and its tensor not read, if its flag is 0.
struct LinearArguments {
  KernelBuffer input;
  KernelBuffer weights;
  KernelBuffer bias;      ///< f32 [outputs]
  KernelBuffer residual;  ///< as `output`
  KernelBuffer output;
  std::int64_t rows;
  std::int64_t outputs;
  std::int64_t inputs;  ///< at least 1
  std::int64_t has_bias;
  std::int64_t has_gelu;
  std::int64_t has_residual;
  KernelTile tile;
};

/// How a window slides along the height or the width of an image. At place p, its element i lies on
/// pixel `p * stride + i * dilation - padding`, and what is outside the image is zero.
struct WindowAxis {
  std::int64_t pixels;
  std::int64_t places;
  std::int64_t window;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t padding;
};

/// `mln_conv2d_f32`: output = max(convolution * scale + shift + residual, floor), where NaN wins.
/// A row is one place of the window in one image.
struct Conv2DArguments {
  KernelBuffer input;     ///< f32 [images, channels, down.pixels, across.pixels]
  KernelBuffer weights;   ///< packed [outputs, channels * down.window * across.window]
  KernelBuffer scale;     ///< f32 [outputs]
  KernelBuffer shift;     ///< f32 [outputs]
  KernelBuffer residual;  ///< as `output`; not read unless `has_residual`
  KernelBuffer output;    ///< f32 [images, outputs, down.places, across.places]
  std::int64_t rows;      ///< images * down.places * across.places
  std::int64_t outputs;
  std::int64_t channels;
  WindowAxis down;
  WindowAxis across;
  std::int64_t has_residual;
  std::int64_t floor_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

/// `mln_max_pool2d_f32`: the largest pixel under each window, where NaN wins and the padding is
/// -inf. A row is one row of places in one plane.
struct MaxPool2DArguments {
  KernelBuffer input;   ///< f32 [planes, down.pixels, across.pixels]
  KernelBuffer output;  ///< f32 [planes, down.places, across.places]
  std::int64_t rows;    ///< planes * down.places
  WindowAxis down;
  WindowAxis across;
  KernelTile tile;
};

/// `mln_embedding_*`, with the suffixes of `mln_matmul_*`: copies rows of a table that is packed as
/// for matmul, so that tied weights are stored once. An index outside the table is clamped, as in
/// StableHLO.
struct EmbeddingArguments {
  KernelBuffer indices;  ///< i32 [rows]
  KernelBuffer table;    ///< packed [entries, width]
  KernelBuffer output;   ///< f32 [rows, width]
  std::int64_t rows;
  std::int64_t entries;
  std::int64_t width;
  KernelTile tile;
};

/// `mln_rms_norm_f32`: output = input / sqrt(mean(input^2) + epsilon) * gain, row by row.
struct RmsNormArguments {
  KernelBuffer input;   ///< f32 [rows, width]
  KernelBuffer gain;    ///< f32 [width]
  KernelBuffer output;  ///< f32 [rows, width]
  std::int64_t rows;
  std::int64_t width;
  std::int64_t epsilon_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

/// `mln_layer_norm_f32`: the RMS norm of each row's distances from its mean, plus a bias.
struct LayerNormArguments {
  KernelBuffer input;   ///< f32 [rows, width]
  KernelBuffer gain;    ///< f32 [width]
  KernelBuffer bias;    ///< likewise
  KernelBuffer output;  ///< as `input`
  std::int64_t rows;
  std::int64_t width;
  std::int64_t epsilon_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

/// `mln_rotary_table_f32`: for row r, the cosines and then the sines of the f32 products
/// `(position + r) * frequencies[i]`. IREE's own sine is too coarse for large angles.
struct RotaryTableArguments {
  KernelBuffer frequencies;  ///< f32 [pairs]
  KernelBuffer output;       ///< f32 [rows, 2, pairs]
  std::int64_t rows;
  std::int64_t pairs;
  std::int64_t position;
  KernelTile tile;
};

/// `mln_rotary_f32`: in each head, turns elements i and i + pairs by the table's angle i.
struct RotaryArguments {
  KernelBuffer input;   ///< f32 [rows, heads, 2 * pairs]
  KernelBuffer table;   ///< the output of `mln_rotary_table_f32`
  KernelBuffer output;  ///< as `input`
  std::int64_t rows;
  std::int64_t heads;
  std::int64_t pairs;
  KernelTile tile;
};

/// The largest `head_size` of the next two primitives.
inline constexpr std::int64_t kLargestSequenceHead = 512;

/// In elements. Along an axis whose stride is 0, the mask repeats.
struct MaskStrides {
  std::int64_t sequence;
  std::int64_t head;
  std::int64_t row;
};

/// `mln_attention_f32`: softmax(queries * transpose(keys) * scale + mask) * values, in which query
/// head h sees the KV head `h / (heads / kv_heads)`. A row whose scores are all -inf gives zeros.
struct AttentionArguments {
  KernelBuffer queries;  ///< f32 [sequences, length, heads, head_size]
  KernelBuffer keys;     ///< f32 [sequences, positions, kv_heads, head_size]
  KernelBuffer values;   ///< likewise
  KernelBuffer mask;     ///< f32 [sequences, heads, length, positions]; not read unless `has_mask`
  KernelBuffer output;   ///< as `queries`
  std::int64_t rows;     ///< sequences * length
  std::int64_t length;
  std::int64_t positions;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t head_size;
  std::int64_t has_mask;
  MaskStrides mask_strides;
  std::int64_t scale_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

/// `mln_packed_attention_f32`: softmax attention in which a row sees all of its own sequence. The
/// sequences lie one after another, and `ends` has the row after the last of each. A call fails
/// unless those never fall, from 0 or more to `rows`.
struct PackedAttentionArguments {
  KernelBuffer queries;  ///< f32 [rows, heads, head_size]
  KernelBuffer keys;     ///< likewise
  KernelBuffer values;   ///< likewise
  KernelBuffer ends;     ///< i32 [sequences]
  KernelBuffer output;   ///< as `queries`
  std::int64_t rows;
  std::int64_t sequences;
  std::int64_t heads;
  std::int64_t head_size;
  std::int64_t scale_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

/// A KV cache has `layers * 2 * kv_heads * capacity * head_size` elements, f32 or f16 as the
/// primitive's name says. Each layer's part is contiguous; the order within it is the kernels' own,
/// and the same for every instruction set. `capacity` is a multiple of this.
inline constexpr std::int64_t kCacheCapacityMultiple = 16;

/// `mln_cache_append_f32`, `mln_cache_append_f16`: stores keys and values from `position` on.
/// Fails unless `0 <= position <= capacity - rows`.
struct CacheAppendArguments {
  KernelBuffer keys;    ///< f32 [rows, kv_heads, head_size]
  KernelBuffer values;  ///< likewise
  KernelBuffer cache;   ///< updated in place
  std::int64_t rows;
  std::int64_t kv_heads;
  std::int64_t head_size;
  std::int64_t capacity;
  std::int64_t layer;
  std::int64_t position;
  KernelTile tile;
};

/// `mln_cache_attention_f32`, `mln_cache_attention_f16`: causal softmax attention, in which row r
/// sees the cached positions 0 to `position + r`, and query head h the KV head
/// `h / (heads / kv_heads)`. What the cache holds past them has no effect, not even a NaN.
/// Fails unless `0 <= position <= capacity - rows`.
struct CacheAttentionArguments {
  KernelBuffer queries;  ///< f32 [rows, heads, head_size]
  KernelBuffer cache;
  KernelBuffer output;  ///< as `queries`
  std::int64_t rows;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t head_size;
  std::int64_t capacity;
  std::int64_t layer;
  std::int64_t position;
  std::int64_t scale_bits;  ///< an f32 in the low 32 bits
  KernelTile tile;
};

}  // namespace M::Kernels
