#include "gpu_kernels/harness.hpp"

namespace M::Kernels {
namespace {

using Rows = GpuTest;

TEST_P(Rows, EmbeddingCopiesEntriesAndClampsIndices) {
  constexpr std::int64_t kEntries = 35;
  std::vector<std::int32_t> indices{INT32_MIN, INT32_MAX};
  for (std::int32_t i = -1; i <= kEntries; ++i) indices.push_back(i);
  const std::int64_t rows = std::ssize(indices);
  for (const std::string encoding : kEncodings) {
    for (int round = 0; round < rounds(6); ++round) {
      const std::int64_t width = round == 0 ? 64 : between(1, 99);
      const Bytes table = pack(encoding, random(kEntries * width), kEntries, width);
      expect_reference({"mln_embedding_" + encoding,
                        {bytes_of(indices), table, unwritten(rows * width)},
                        {rows, kEntries, width}},
                       0);
    }
  }
}

TEST_P(Rows, NormsTakeAnyWidth) {
  for (const std::int64_t width : {0, 1, 2, 31, 127, 128, 129, 576, 2100}) {
    const std::int64_t rows = (width + 2) % 5;
    const std::vector<std::int64_t> scalars{rows, width, bits_of(0.25F)};
    Floats input = random(rows * width);
    expect_reference(
        {"mln_rms_norm_f32", {bytes_of(input), noise(width), unwritten(rows * width)}, scalars},
        5e-6);
    // The mean of the squares would lose all digits of the variance here.
    for (float& x : input) x += 100;
    expect_reference({"mln_layer_norm_f32",
                      {bytes_of(input), noise(width), noise(width), unwritten(rows * width)},
                      scalars},
                     5e-4);
  }
}

TEST_P(Rows, RotaryTableIsExactForAnyAngle) {
  Floats frequencies{0, 1, -1, INFINITY, NAN};
  for (int exponent = -40; exponent < 128; ++exponent) {
    frequencies.push_back(std::ldexp(random(1)[0], exponent));
  }
  const std::int64_t pairs = std::ssize(frequencies);
  for (const std::int64_t position : {-3, 2047, 1'000'000, INT32_MAX - 6}) {
    expect_reference({"mln_rotary_table_f32",
                      {bytes_of(frequencies), Bytes(pairs * 7 * 2 * sizeof(float))},
                      {7, pairs, position}},
                     2e-7);
  }
}

TEST_P(Rows, RotaryTakesAnyHeadSize) {
  for (int round = 0; round < rounds(10); ++round) {
    const std::int64_t rows = round % 5;
    const std::int64_t heads = between(1, 9);
    const std::int64_t pairs = between(1, 70);
    const std::int64_t size = rows * heads * 2 * pairs;
    expect_reference({"mln_rotary_f32",
                      {noise(size), noise(rows * 2 * pairs), unwritten(size)},
                      {rows, heads, pairs}},
                     1e-6);
  }
}

// One axis of a grid has at most 65,535 workgroups.
TEST_P(Rows, MayOutnumberAnAxis) {
  if (rounds(1) == 1) GTEST_SKIP() << "only in a wide sweep";
  constexpr std::int64_t kRows = 65'537;
  expect_reference(
      {"mln_rms_norm_f32", {noise(kRows), noise(1), unwritten(kRows)}, {kRows, 1, bits_of(1)}},
      1e-6);
}

FOR_EACH_GPU(Rows);

}  // namespace
}  // namespace M::Kernels
