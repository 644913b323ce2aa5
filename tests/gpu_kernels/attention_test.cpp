#include <numeric>

#include "gpu_kernels/harness.hpp"

namespace M::Kernels {
namespace {

using testing::HasSubstr;

constexpr double kTolerance = 1e-5;

struct CacheShape {
  std::int64_t rows, heads, kv_heads, head_size, position;

  [[nodiscard]] std::int64_t capacity() const { return (position + rows + 15) / 16 * 16; }
};

class Attention : public GpuTest {
 protected:
  static std::int64_t scale_for(std::int64_t head_size) {
    return bits_of(2 / std::sqrt(static_cast<float>(head_size)));
  }

  // For the second of two layers, in a cache that is all NaN.
  static Call append(const std::string& type, const CacheShape& shape, Bytes keys, Bytes values) {
    const auto [rows, heads, kv_heads, head_size, position] = shape;
    const std::int64_t elements = kv_heads * shape.capacity() * head_size * 2 * 2;
    return {"mln_cache_append_" + type,
            {std::move(keys), std::move(values), unwritten(elements / (type == "f16" ? 2 : 1))},
            {rows, kv_heads, head_size, shape.capacity(), 1, position}};
  }

  // With `poisons_last`, only the last row may see a NaN.
  void check_cached(const CacheShape& shape, bool poisons_last = false) {
    const auto [rows, heads, kv_heads, head_size, position] = shape;
    const std::int64_t seen = position + rows;
    Floats stored = random(seen * kv_heads * head_size);
    if (poisons_last) stored.back() = NAN;
    for (const std::string type : {"f32", "f16"}) {
      const Bytes cache = reference(append(type, {seen, heads, kv_heads, head_size, 0},
                                           noise(std::ssize(stored)), bytes_of(stored)));
      const std::int64_t size = rows * heads * head_size;
      expect_reference(
          {"mln_cache_attention_" + type,
           {noise(size), cache, unwritten(size)},
           {rows, heads, kv_heads, head_size, shape.capacity(), 1, position, scale_for(head_size)}},
          kTolerance);
    }
  }

  Call packed(const std::vector<std::int32_t>& ends, std::int64_t rows, std::int64_t heads,
              std::int64_t head_size) {
    const std::int64_t size = rows * heads * head_size;
    return {"mln_packed_attention_f32",
            {noise(size), noise(size), noise(size), bytes_of(ends), unwritten(size)},
            {rows, std::ssize(ends), heads, head_size, scale_for(head_size)}};
  }
};

TEST_P(Attention, AppendWritesTheBytesOfTheCpu) {
  for (int round = 0; round < rounds(30); ++round) {
    const CacheShape shape{round % 7, 0, between(1, 3), between(1, 9), between(0, 40)};
    const std::int64_t size = shape.rows * shape.kv_heads * shape.head_size;
    for (const std::string type : {"f32", "f16"}) {
      Call call = append(type, shape, noise(size), noise(size));
      call.tensors.back() = noise(std::ssize(call.tensors.back()) / 4);
      EXPECT_TRUE(result(call) == reference(call)) << type << testing::PrintToString(call.scalars);
    }
  }
}

TEST_P(Attention, AppendRoundsToNearestEven) {
  Floats values{0, 65504, 65519.9F, 65520, 1e9F, INFINITY, 1e-40F};
  for (int exponent = -27; exponent <= 16; ++exponent) {
    for (const float above_one : {0.0F, 0x1p-23F, 0x1p-11F, 0x1.002p-11F, 0x3p-11F, 0.25F, 0.5F,
                                  0.75F, 1 - 0x1p-11F, 1 - 0x1p-23F}) {
      values.push_back(std::ldexp(1 + above_one, exponent));
    }
  }
  Floats negated = values;
  for (float& value : negated) value = -value;
  const Call call =
      append("f16", {1, 0, 1, std::ssize(values), 3}, bytes_of(values), bytes_of(negated));
  EXPECT_TRUE(result(call) == reference(call));
}

TEST_P(Attention, AppendRefusesALayerThatTheCacheLacks) {
  if (GetParam() == "emulated") GTEST_SKIP() << "the driver checks this";
  Call call = append("f32", {1, 0, 1, 4, 0}, noise(4), noise(4));
  call.scalars[4] = 9;
  EXPECT_THAT(failure(call), HasSubstr("smaller than its sizes say"));
}

TEST_P(Attention, OverTheCacheInADecodeStep) {
  for (const std::int64_t position : {0, 1, 127, 128, 700}) check_cached({1, 6, 2, 64, position});
  // More chunks of positions than there are parts.
  check_cached({1, 2, 1, 4, 8400});
}

TEST_P(Attention, OverTheCacheWithAnyShape) {
  for (const CacheShape shape :
       {CacheShape{0, 2, 1, 8, 5}, {2, 1, 1, 512, 130}, {3, 5, 1, 129, 126}, {270, 4, 4, 3, 20}}) {
    check_cached(shape);
  }
  for (int round = 0; round < rounds(10); ++round) {
    const std::int64_t kv_heads = between(1, 3);
    check_cached(
        {between(1, 9), kv_heads * between(1, 5), kv_heads, between(1, 70), between(0, 280)});
  }
}

TEST_P(Attention, OverTheCacheIgnoresLaterPositions) {
  for (const std::int64_t position : {0, 126}) check_cached({3, 1, 1, 8, position}, true);
}

TEST_P(Attention, TakesAnyMask) {
  for (int round = 0; round < rounds(16); ++round) {
    const std::int64_t sequences = between(1, 3);
    const std::int64_t length = round == 1 ? 0 : between(1, 6);
    const std::int64_t positions = round == 2 ? 0 : between(1, 270);
    const std::int64_t kv_heads = between(1, 2);
    const std::int64_t heads = kv_heads * between(1, 3);
    const std::int64_t head_size = round == 3 ? 200 : between(1, 40);
    const std::int64_t has_mask = round % 4 != 0;
    Floats mask = random(has_mask * sequences * heads * length * positions);
    for (float& each : mask) each = each < -1 ? -INFINITY : each;
    // The first row sees nothing.
    std::fill_n(mask.begin(), std::min(positions, std::ssize(mask)), -INFINITY);
    const std::int64_t size = sequences * length * heads * head_size;
    const std::int64_t kv_size = sequences * positions * kv_heads * head_size;
    expect_reference(
        {"mln_attention_f32",
         {noise(size), noise(kv_size), noise(kv_size), bytes_of(mask), unwritten(size)},
         {sequences * length, length, positions, heads, kv_heads, head_size, has_mask,
          between(0, 1) * heads * length * positions, between(0, 1) * length * positions,
          between(0, 1) * positions, scale_for(head_size)}},
        kTolerance);
  }
}

TEST_P(Attention, ANaNScoreSpoilsItsRowAndHugeOnesDoNot) {
  const Floats mask{0, NAN, 0, -3e38F, -3e38F, -3e38F, 1e4F, -1e4F, 1e4F};
  expect_reference({"mln_attention_f32",
                    {Bytes(3 * 4 * sizeof(float)), noise(12), noise(12), bytes_of(mask), noise(12)},
                    {3, 3, 3, 1, 1, 4, 1, 0, 0, 3, bits_of(1)}},
                   kTolerance);
}

TEST_P(Attention, PackedSequencesSeeOnlyThemselves) {
  for (int round = 0; round < rounds(8); ++round) {
    std::vector<std::int32_t> ends(between(1, 6));
    for (std::int32_t& length : ends) length = between(0, 7);
    ends[0] += round % 4 == 0 ? 130 : 1;
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Call call = packed(ends, ends.back(), between(1, 2), round == 1 ? 130 : between(1, 33));
    if (round % 2 == 1) std::fill_n(call.tensors[2].begin(), sizeof(float), 0xff);
    expect_reference(call, kTolerance);
  }
  expect_reference(packed({}, 0, 2, 4), 0);
  expect_reference(packed({0, 0}, 0, 2, 4), 0);
}

TEST_P(Attention, PackedSequencesMustBeInOrder) {
  using Ends = std::vector<std::int32_t>;
  Ends many(300, 6);
  many[200] = 5;
  for (const Ends& ends : {Ends{}, Ends{5}, Ends{7}, Ends{-1, 6}, Ends{4, 2, 6}, many,
                           Ends{INT32_MAX, INT32_MIN, 6}, Ends{INT32_MIN, INT32_MAX}}) {
    EXPECT_THAT(failure(packed(ends, 6, 2, 4)), HasSubstr("do not rise to the last row"));
  }
  EXPECT_THAT(failure(packed({1}, 0, 2, 4)), HasSubstr("do not rise to the last row"));
  expect_reference(packed({6}, 6, 2, 4), kTolerance);
}

FOR_EACH_GPU(Attention);

}  // namespace
}  // namespace M::Kernels
