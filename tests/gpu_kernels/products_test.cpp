#include "gpu_kernels/harness.hpp"

namespace M::Kernels {
namespace {

using testing::HasSubstr;

struct Shape {
  std::int64_t rows, outputs, inputs;
};

class Products : public GpuTest {
 protected:
  // `flags` has a bit for the bias, the GELU and the residual, or is -1 for `mln_matmul_*`.
  // The reference multiplies by the decoded weights, since the CPU would quantize the input.
  void check(const std::string& encoding, Shape shape, std::int64_t flags, Floats input = {}) {
    const auto [rows, outputs, inputs] = shape;
    if (input.empty()) input = random(rows * inputs);
    const Floats weights = random(outputs * inputs, 1 / std::sqrt(static_cast<float>(inputs)));
    const Bytes packed = pack(encoding, weights, outputs, inputs);
    Call call{"mln_matmul_", {bytes_of(input), packed}, {rows, outputs, inputs}};
    if (flags >= 0) {
      call.name = "mln_linear_";
      call.tensors.push_back(noise(flags & 1 ? outputs : 0));
      call.tensors.push_back(noise(flags & 4 ? rows * outputs : 0));
      call.scalars.insert(call.scalars.end(), {flags & 1, flags >> 1 & 1, flags >> 2});
    }
    call.tensors.push_back(unwritten(rows * outputs));
    Call plain = call;
    plain.name += "f32";
    plain.tensors[1] = pack("f32", unpack(encoding, packed, outputs, inputs), outputs, inputs);
    call.name += encoding;
    EXPECT_TRUE(are_close(result(call), reference(plain), 2e-5))
        << call.name << testing::PrintToString(call.scalars);
  }

  // With and without what follows the product, which are different kernels.
  void check_all(Shape shape) {
    for (const std::string encoding : kEncodings) {
      check(encoding, shape, -1);
      check(encoding, shape, between(0, 7));
    }
  }
};

TEST_P(Products, OfOneRow) {
  for (const std::int64_t inputs : {8, 576, 2056}) check_all({1, 19, inputs});
  for (int i = 0; i < rounds(4); ++i) check_all({1, between(1, 70), 8 * between(1, 90)});
}

TEST_P(Products, OfAFewRows) {
  for (const Shape shape : {Shape{2, 17, 1032}, {7, 8, 40}, {32, 9, 64}}) check_all(shape);
  for (int i = 0; i < rounds(3); ++i)
    check_all({between(2, 9), between(1, 40), 8 * between(1, 40)});
}

TEST_P(Products, InTiles) {
  for (const Shape shape : {Shape{1, 1, 1}, {64, 64, 32}, {65, 129, 49}}) check_all(shape);
  for (int i = 0; i < rounds(4); ++i) check_all({between(1, 127), between(1, 140), between(1, 80)});
}

// A driver may give these to its vendor's library.
TEST_P(Products, OfManyRows) {
  check_all({128, 16, 32});
  for (int i = 0; i < rounds(2); ++i)
    check_all({between(128, 200), between(1, 70), between(1, 70)});
}

TEST_P(Products, TakeEveryChain) {
  for (const std::int64_t rows : {1, 3, 40, 130}) {
    for (std::int64_t flags = 0; flags < 8; ++flags) check("q8", {rows, 21, 24}, flags);
  }
}

TEST_P(Products, GeluIsExactOverItsRange) {
  Floats input{INFINITY, NAN, 0, 1e30F, -1e30F};
  for (int i = -600; i <= 600; ++i) input.push_back(static_cast<float>(i) / 50);
  const std::int64_t rows = std::ssize(input);
  expect_reference({"mln_linear_f32",
                    {bytes_of(input), pack("f32", {1}, 1, 1), {}, {}, unwritten(rows)},
                    {rows, 1, 1, 0, 1, 0}},
                   5e-7);
}

TEST_P(Products, KeepANaNInItsRow) {
  for (const std::string encoding : kEncodings) {
    for (const Shape shape : {Shape{3, 5, 40}, {3, 5, 37}}) {
      Floats input = random(shape.rows * shape.inputs);
      input[shape.inputs] = input[2 * shape.inputs - 1] = NAN;
      check(encoding, shape, -1, input);
    }
  }
}

TEST_P(Products, DecodeScalesThatAreSubnormal) {
  for (const std::string encoding : {"q8", "q4", "f16"}) {
    const Bytes packed = pack(encoding, random(8 * 32, 1e-5F), 8, 32);
    const Bytes input = bytes_of(random(32, 1e5F));
    const Bytes plain = pack("f32", unpack(encoding, packed, 8, 32), 8, 32);
    EXPECT_TRUE(
        are_close(result({"mln_matmul_" + encoding, {input, packed, unwritten(8)}, {1, 8, 32}}),
                  reference({"mln_matmul_f32", {input, plain, unwritten(8)}, {1, 8, 32}}), 1e-5));
  }
}

TEST_P(Products, MayBeEmpty) {
  for (const Shape shape : {Shape{0, 5, 8}, {3, 0, 8}, {1, 5, 0}, {130, 5, 0}}) {
    check("q8", shape, -1);
  }
  EXPECT_THAT(failure({"mln_linear_q8", {{}, {}, {}, {}, {}}, {1, 1, 0, 0, 0, 0}}),
              HasSubstr("the product has no inputs"));
}

FOR_EACH_GPU(Products);

}  // namespace
}  // namespace M::Kernels
