// `q8` with 16-bit activations. `vpmaddwd` and an add do 16 products in two instructions. With
// 8-bit activations `vpmaddubsw` does 32, but needs three more to avoid saturating and to widen its
// sums: no faster, and less exact.

#include "mlrt/kernels/simd/matmul.hpp"

#include "mlrt/kernels/avx2/vector.hpp"

namespace M::Kernels::Avx2 {
namespace {

using Prefetcher = Simd::Prefetcher<Vector>;

constexpr int kHalves = kPanelRows / Vector::kLanes;
constexpr int kPairs = kQ8Group / 2;

template <int Rows>
using Sums = Simd::Sums<Vector, Rows, kHalves>;

struct ActivationGroup {
  // Two i16 each. Of every four inputs, the even ones come first and then the odd ones, because
  // that is how a mask and a shift take the weights apart.
  std::int32_t pairs[kPairs];
  float scale;
  // What takes the weights' bias out of a dot product.
  std::int32_t offset;
};
static_assert(sizeof(ActivationGroup) == kActivationGroupBytes);

// A `Q8Block` as signed 16-bit numbers.
struct WideBlock {
  __m256i pairs[kPairs][kHalves];
  __m256 scales[kHalves];
};

// From this many rows on, widening the weights once costs less than doing so for each block of
// rows.
constexpr std::int64_t kRowsToWiden = 9;
// What the registers hold beside the weights that are being taken apart.
constexpr int kDirectRows = 4;
// 20 KB of wide blocks leave a third of L1 to the activations that stream past them.
constexpr std::int64_t kWideBlocks = 18;

struct Scratch {
  WideBlock blocks[kWideBlocks];
  __m256 sums[kMatMulRows][kHalves];
};
static_assert(sizeof(Scratch) <= kKernelScratchBytes);

void quantize_row(const float* input, std::int64_t inputs, void* output) {
  const __m256i even_then_odd = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15));
  auto* group = static_cast<ActivationGroup*>(output);
  for (std::int64_t first = 0; first < inputs; first += kQ8Group, ++group) {
    const Simd::ScaledGroup<Vector> scaled(input + first, inputs - first, 32767);
    __m256i offsets = _mm256_setzero_si256();
    MLRT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const __m256i packed = _mm256_packs_epi32(_mm256_cvtps_epi32(scaled.values[2 * half]),
                                                _mm256_cvtps_epi32(scaled.values[2 * half + 1]));
      const __m256i ordered = _mm256_permute4x64_epi64(packed, 0b11'01'10'00);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(group->pairs) + half,
                          _mm256_shuffle_epi8(ordered, even_then_odd));
      offsets = _mm256_add_epi32(offsets, _mm256_madd_epi16(packed, _mm256_set1_epi16(-kQ8Bias)));
    }
    offsets = _mm256_hadd_epi32(offsets, offsets);
    offsets = _mm256_hadd_epi32(offsets, offsets);
    group->offset = _mm256_extract_epi32(offsets, 0) + _mm256_extract_epi32(offsets, 4);
    group->scale = scaled.scale;
  }
}

// The even (`parity` 0) or odd inputs of a step for half of a panel, still with their bias.
MLRT_INLINE inline __m256i weight_pairs(const Q8Block& block, int step, int half, int parity) {
  const __m256i bytes =
      _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block.values[step]) + half);
  return parity == 0 ? bytes & _mm256_set1_epi16(0xff) : _mm256_srli_epi16(bytes, 8);
}

MLRT_INLINE inline void add_dot(__m256i& dot, __m256i weights, __m256i inputs) {
  dot = _mm256_add_epi32(dot, _mm256_madd_epi16(weights, inputs));
  // Otherwise the compiler reorders the sums into a tree, and runs out of registers.
  asm("" : "+x"(dot));
}

MLRT_INLINE inline __m256 add_scaled(__m256 sum, __m256i dot, __m256 weight_scales, float scale) {
  return Vector::multiply_add(_mm256_cvtepi32_ps(dot), weight_scales * Vector::splat(scale), sum);
}

// One panel of a job.
struct Panel {
  const ActivationGroup* input;
  const Q8Block* blocks;
  std::int64_t groups;
  float* output;
  std::int64_t output_stride;
  std::int64_t columns;
};

template <int Rows>
void multiply_directly(const Panel& panel, std::int64_t first_row) {
  const std::int64_t groups = panel.groups;
  const ActivationGroup* input = panel.input + first_row * groups;
  Prefetcher ahead(panel.blocks, Simd::kWeightPrefetchBytes);
  Sums<Rows> sums;
  sums.clear();
  for (const Q8Block* block = panel.blocks; block < panel.blocks + groups; ++block, ++input) {
    ahead.fetch(sizeof(Q8Block));
    __m256i dots[Rows][kHalves];
    sums.each([&](auto&, int row, int half)
                  MLRT_INLINE { dots[row][half] = _mm256_set1_epi32(input[row * groups].offset); });
    MLRT_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      sums.each([&](auto&, int row, int half) MLRT_INLINE {
        add_dot(dots[row][half], weight_pairs(*block, pair / 2, half, pair % 2),
                _mm256_set1_epi32(input[row * groups].pairs[pair]));
      });
    }
    sums.each([&](auto& sum, int row, int half) MLRT_INLINE {
      sum = add_scaled(sum, dots[row][half], Vector::load(block->scales + half * Vector::kLanes),
                       input[row * groups].scale);
    });
  }
  sums.store(panel.output + first_row * panel.output_stride, panel.output_stride, panel.columns);
}

void widen(const Q8Block& block, WideBlock& wide) {
  MLRT_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    MLRT_UNROLL
    for (int half = 0; half < kHalves; ++half) {
      wide.pairs[pair][half] = _mm256_sub_epi16(weight_pairs(block, pair / 2, half, pair % 2),
                                                _mm256_set1_epi16(kQ8Bias));
    }
  }
  for (int half = 0; half < kHalves; ++half) {
    wide.scales[half] = Vector::load(block.scales + half * Vector::kLanes);
  }
}

// The integer sums take all the registers, so the f32 sums stay in memory.
template <int Rows>
__attribute__((noinline)) void multiply_wide(const ActivationGroup* input, std::int64_t stride,
                                             const WideBlock* blocks, std::int64_t count,
                                             __m256 (*sums)[kHalves], Prefetcher ahead) {
  for (const WideBlock* block = blocks; block < blocks + count; ++block, ++input) {
    ahead.fetch(Simd::kCacheLine);
    __m256i dots[Rows][kHalves];
    MLRT_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      const __m256i weights[kHalves] = {block->pairs[pair][0], block->pairs[pair][1]};
      MLRT_UNROLL
      for (int row = 0; row < Rows; ++row) {
        const __m256i inputs = _mm256_set1_epi32(input[row * stride].pairs[pair]);
        MLRT_UNROLL
        for (int half = 0; half < kHalves; ++half) {
          if (pair == 0) dots[row][half] = _mm256_setzero_si256();
          add_dot(dots[row][half], weights[half], inputs);
        }
      }
    }
    MLRT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const float scale = input[row * stride].scale;
      MLRT_UNROLL
      for (int half = 0; half < kHalves; ++half) {
        sums[row][half] = add_scaled(sums[row][half], dots[row][half], block->scales[half], scale);
      }
    }
  }
}

void multiply_widened(const Panel& panel, std::int64_t rows, Scratch& scratch) {
  __builtin_memset(scratch.sums, 0, rows * sizeof scratch.sums[0]);
  const std::int64_t part = blocks_of(panel.groups, blocks_of(panel.groups, kWideBlocks));
  for (std::int64_t first = 0; first < panel.groups; first += part) {
    const std::int64_t count = lesser(part, panel.groups - first);
    for (std::int64_t i = 0; i < count; ++i) widen(panel.blocks[first + i], scratch.blocks[i]);

    Simd::for_blocks<Simd::kBlockRows>(rows, [&]<int Rows>(std::int64_t row) {
      // Each block of rows fetches its share of the weights that come next.
      const Prefetcher ahead(panel.blocks + first + count,
                             row / Simd::kBlockRows * count * Simd::kCacheLine);
      multiply_wide<Rows>(panel.input + row * panel.groups + first, panel.groups, scratch.blocks,
                          count, scratch.sums + row, ahead);
      if (first + count < panel.groups) return;
      Sums<Rows> sums;
      sums.each([&](auto& sum, int i, int half) MLRT_INLINE { sum = scratch.sums[row + i][half]; });
      sums.store(panel.output + row * panel.output_stride, panel.output_stride, panel.columns);
    });
  }
}

void matmul_q8(const MatMulJob& job) {
  const std::int64_t groups = blocks_of(job.inputs, kQ8Group);
  for (std::int64_t column = 0; column < job.outputs; column += kPanelRows) {
    const Panel panel{
        .input = static_cast<const ActivationGroup*>(job.input),
        .blocks = static_cast<const Q8Block*>(job.weights) + column / kPanelRows * groups,
        .groups = groups,
        .output = job.output + column,
        .output_stride = job.output_stride,
        .columns = job.outputs - column};
    if (job.rows >= kRowsToWiden) {
      multiply_widened(panel, job.rows, *static_cast<Scratch*>(job.scratch));
    } else {
      Simd::for_blocks<kDirectRows>(
          job.rows, [&]<int Rows>(std::int64_t row) { multiply_directly<Rows>(panel, row); });
    }
  }
}

}  // namespace

constinit const MatMulKernels kMatMul{quantize_row, matmul_q8, Simd::matmul_f32<Vector>};

}  // namespace M::Kernels::Avx2
