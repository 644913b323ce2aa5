// `q8` and `q4` with 8-bit activations, of which `vpdpbusd` does 64 products at once.

#include "mlrt/kernels/avx512/vector.hpp"
#include "mlrt/kernels/simd/matmul.hpp"

namespace M::Kernels::Avx512 {
namespace {

// One outlier, of which BERT has many, makes the steps of its whole group coarse. So a `q8` row
// also keeps what rounding took from each group whose scale is over 1.5 times the row's mean.
struct Remainder {
  std::int32_t group;  ///< `kNoGroup` ends the list, and has no room for values
  ByteGroup values;
};
constexpr std::int32_t kNoGroup = -1;

template <typename Block>
constexpr bool kHasRemainders = Block::kActivationBytes > std::int64_t{sizeof(ByteGroup)};

// They follow the groups, of which at most two thirds have one. A lone group has none.
static_assert(3 * sizeof(ByteGroup) + 2 * sizeof(Remainder) + 2 * sizeof(kNoGroup) <=
              3 * Q8Block::kActivationBytes);
constexpr float kRemainderSteps = 254;

template <typename Block>
MLRT_INLINE inline void store_group(__m512 first, __m512 second, float scale, ByteGroup& group) {
  const __m512i low = _mm512_cvtps_epi32(first);
  const __m512i high = _mm512_cvtps_epi32(second);
  auto* steps = reinterpret_cast<__m128i*>(group.steps);
  _mm_storeu_si128(steps, _mm512_cvtsepi32_epi8(low));
  _mm_storeu_si128(steps + 1, _mm512_cvtsepi32_epi8(high));
  group.scale = scale;
  // The sum is exact in f32, and small unless an input was not finite.
  const float sum = Vector::reduce(_mm512_cvtepi32_ps(_mm512_add_epi32(low, high)), Vector::add);
  group.offset = __builtin_isnan(scale) ? 0 : static_cast<std::int32_t>(sum) * -Block::kBias;
}

void store_remainders(const float* input, std::int64_t inputs, ByteGroup* groups) {
  const std::int64_t count = blocks_of(inputs, kGroupInputs);
  double total = 0;
  for (std::int64_t group = 0; group < count; ++group) total += groups[group].scale;
  const double coarse = 1.5 * total / static_cast<double>(count);
  const auto rest = [](__m512 values) MLRT_INLINE {
    return (values - _mm512_cvtepi32_ps(_mm512_cvtps_epi32(values))) *
           Vector::splat(kRemainderSteps);
  };
  auto* next = reinterpret_cast<Remainder*>(groups + count);
  for (std::int64_t group = 0; group < count; ++group) {
    if (groups[group].scale > coarse) {
      const std::int64_t first = group * kGroupInputs;
      const Simd::ScaledGroup<Vector> scaled(input + first, inputs - first, 127);
      store_group<Q8Block>(rest(scaled.values[0]), rest(scaled.values[1]),
                           scaled.scale / kRemainderSteps, next->values);
      (next++)->group = static_cast<std::int32_t>(group);
    }
  }
  next->group = kNoGroup;
}

// A row's groups are dense, at the start of its room.
template <typename Block>
void quantize_row(const float* input, std::int64_t inputs, void* output) {
  auto* const groups = static_cast<ByteGroup*>(output);
  for (std::int64_t first = 0; first < inputs; first += kGroupInputs) {
    const Simd::ScaledGroup<Vector> scaled(input + first, inputs - first, 127);
    store_group<Block>(scaled.values[0], scaled.values[1], scaled.scale,
                       groups[first / kGroupInputs]);
  }
  if (kHasRemainders<Block> && inputs > 0) store_remainders(input, inputs, groups);
}

MLRT_INLINE inline __m512i weights_of(const Q8Block& block, int step) {
  return _mm512_loadu_si512(block.values[step]);
}

MLRT_INLINE inline __m512i weights_of(const Q4Block& block, int step) {
  const __m512i bytes = _mm512_loadu_si512(block.values[step / 2]);
  return (step % 2 == 0 ? bytes : _mm512_srli_epi32(bytes, 4)) & _mm512_set1_epi32(0x0f0f0f0f);
}

template <typename Block>
MLRT_INLINE inline __m512 with_remainders(__m512 sum, const Remainder* next, const Block* blocks) {
  for (; next->group != kNoGroup; ++next) {
    const Block& block = blocks[next->group];
    __m512i dot = _mm512_set1_epi32(next->values.offset);
    MLRT_UNROLL
    for (int step = 0; step < kGroupSteps; ++step) {
      dot = _mm512_dpbusd_epi32(dot, weights_of(block, step),
                                _mm512_set1_epi32(next->values.steps[step]));
    }
    const auto scales = Vector::load(block.scales) * Vector::splat(next->values.scale);
    sum = Vector::multiply_add(_mm512_cvtepi32_ps(dot), scales, sum);
  }
  return sum;
}

// Six rows by two panels take 12 registers for the integer sums and 12 for the f32 sums. With each
// group it prefetches `Fetched` bytes for each panel.
template <typename Block, int Rows, int Panels, std::int64_t Fetched>
void multiply_block(const MatMulJob& job, std::int64_t first_row) {
  const std::int64_t groups = blocks_of(job.inputs, kGroupInputs);
  const ByteGroup* input[Rows];
  MLRT_UNROLL
  for (int row = 0; row < Rows; ++row) {
    input[row] =
        reinterpret_cast<const ByteGroup*>(static_cast<const std::uint8_t*>(job.input) +
                                           (first_row + row) * groups * Block::kActivationBytes);
  }
  for (int panel = 0; panel < Panels; ++panel)
    Simd::fetch_rows<Vector>(job, job.panels[panel], first_row, Rows);
  const Simd::Lookahead<Vector> ahead(job, first_row, Rows, groups, sizeof(Block));

  Simd::Sums<Vector, Rows, Panels> sums;
  sums.clear();
  for (std::int64_t group = 0; group < groups; ++group) {
    const Block* blocks[Panels];
    MLRT_UNROLL
    for (int panel = 0; panel < Panels; ++panel) {
      const void* weights = job.panels[panel].weights;
      blocks[panel] = static_cast<const Block*>(weights) + group;
      Simd::Prefetcher<Vector>(weights, ahead.distance + group * ahead.stride).fetch(Fetched);
    }
    __m512i dots[Rows][Panels];
    sums.each([&](auto&, int row, int panel)
                  MLRT_INLINE { dots[row][panel] = _mm512_set1_epi32(input[row][group].offset); });
    MLRT_UNROLL
    for (int step = 0; step < kGroupSteps; ++step) {
      __m512i operands[Panels];
      MLRT_UNROLL
      for (int panel = 0; panel < Panels; ++panel)
        operands[panel] = weights_of(*blocks[panel], step);
      sums.each([&](auto&, int row, int panel) MLRT_INLINE {
        dots[row][panel] = _mm512_dpbusd_epi32(dots[row][panel], operands[panel],
                                               _mm512_set1_epi32(input[row][group].steps[step]));
      });
    }
    sums.each([&](auto& sum, int row, int panel) MLRT_INLINE {
      const auto scales =
          Vector::load(blocks[panel]->scales) * Vector::splat(input[row][group].scale);
      sum = Vector::multiply_add(_mm512_cvtepi32_ps(dots[row][panel]), scales, sum);
    });
  }
  if constexpr (kHasRemainders<Block>) {
    sums.each([&](auto& sum, int row, int panel) MLRT_INLINE {
      sum = with_remainders(sum, reinterpret_cast<const Remainder*>(input[row] + groups),
                            static_cast<const Block*>(job.panels[panel].weights));
    });
  }
  Simd::store_sums(sums, job, job.panels, first_row);
}

template <typename Block>
void multiply(const MatMulJob& job) {
  Simd::with_constant<kJobPanels>(job.panel_count, [&]<int Panels>() {
    Simd::for_blocks<Simd::kBlockRows>(job.rows, [&]<int Rows>(std::int64_t row) {
      // Of many rows, each block has less than a line to fetch for a group.
      if (Rows == Simd::kBlockRows &&
          Rows * std::int64_t{sizeof(Block)} <= job.rows * Simd::kCacheLine) {
        return multiply_block<Block, Simd::kBlockRows, Panels, Simd::kCacheLine>(job, row);
      }
      multiply_block<Block, Rows, Panels, sizeof(Block)>(job, row);
    });
  });
}

}  // namespace

constinit const QuantizedKernels kQ8{quantize_row<Q8Block>, multiply<Q8Block>};
constinit const QuantizedKernels kQ4{quantize_row<Q4Block>, multiply<Q4Block>};

}  // namespace M::Kernels::Avx512
