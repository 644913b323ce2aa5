#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/encodings.hpp"
#include "kernels/harness.hpp"
#include "mlrt/kernels/packing.hpp"
#include "mlrt/kernels/tiling.hpp"

namespace M::Kernels {
namespace {

constexpr const char* kQuantized[] = {"q8", "q4"};

struct Shape {
  std::int64_t rows;
  std::int64_t outputs;
  std::int64_t inputs;
};

// An empty tensor is left out.
struct Epilogue {
  Floats bias;
  bool has_gelu = false;
  Floats residual{};
};

class MatMul : public KernelTest {
 protected:
  // Into how many steps the largest activation of a group is cut. 0 if they stay f32.
  static float activation_steps(const std::string& encoding) {
    if (!encoding.starts_with('q')) return 0;
    const bool has_byte_dots = GetParam().ends_with("avx512") || GetParam() == "neon_dotprod";
    return encoding == "q4" || has_byte_dots ? 127 : 32767;
  }

  Floats multiply(const std::string& encoding, const Floats& input, const Bytes& weights,
                  Shape shape, std::int64_t tiles = 1, const Epilogue* after = nullptr) {
    const auto [rows, outputs, inputs] = shape;
    Output quantized(
        rows * (encoding == "q4" ? q4_activation_row_bytes : q8_activation_row_bytes)(inputs));
    Output output(rows * outputs * 4);
    KernelBuffer source = buffer(input);
    if (activation_steps(encoding) != 0) {
      run("mln_quantize_" + encoding, QuantizeArguments{source, quantized.buffer(), rows, inputs},
          tiles);
      source = quantized.buffer();
    }
    if (after == nullptr) {
      run("mln_matmul_" + encoding,
          MatMulArguments{source, buffer(weights), output.buffer(), rows, outputs, inputs}, tiles);
    } else {
      run("mln_linear_" + encoding,
          LinearArguments{source, buffer(weights), buffer(after->bias), buffer(after->residual),
                          output.buffer(), rows, outputs, inputs, !after->bias.empty(),
                          after->has_gelu, !after->residual.empty()},
          tiles);
    }
    return output.floats();
  }

  // In double precision, on the weights as stored. A quantized activation is off by half a step.
  static std::vector<Expected> product(const Floats& input, const Floats& weights, Shape shape,
                                       double steps) {
    const auto [rows, outputs, inputs] = shape;
    std::vector<double> errors(input.size());
    for (std::int64_t i = 0; i < rows * inputs; ++i) {
      const std::int64_t first = i - i % inputs % kGroupInputs;
      const std::int64_t count = std::min(kGroupInputs, inputs - first % inputs);
      double largest = 0;
      for (std::int64_t k = first; steps != 0 && k < first + count; ++k) {
        largest = std::fmax(largest, std::fabs(input[k]));
      }
      errors[i] = (steps != 0 ? largest / steps / 2 : 0) +
                  std::fabs(input[i]) * kRounding * (4 + 2 * std::sqrt(inputs));
    }
    std::vector<Expected> expected(rows * outputs);
    for (std::int64_t i = 0; i < rows * outputs; ++i) {
      const float* x = input.data() + i / outputs * inputs;
      const double* error = errors.data() + i / outputs * inputs;
      const float* w = weights.data() + i % outputs * inputs;
      for (std::int64_t k = 0; k < inputs; ++k) {
        expected[i].value += double{x[k]} * w[k];
        expected[i].tolerance += error[k] * __builtin_fabs(w[k]);
      }
    }
    return expected;
  }

  void check(Shape shape, const Floats& input, const Floats& weights) {
    for (const std::string encoding : kEncodings) {
      const Bytes packed = pack(encoding, weights, shape.outputs, shape.inputs);
      const Floats stored = unpack(encoding, packed, shape.outputs, shape.inputs);
      EXPECT_TRUE(matches(multiply(encoding, input, packed, shape, some_tiles()),
                          product(input, stored, shape, activation_steps(encoding))))
          << encoding << " " << shape.rows << "x" << shape.outputs << "x" << shape.inputs;
    }
  }

  void check(Shape shape) {
    check(shape, random(shape.rows * shape.inputs), random(shape.outputs * shape.inputs));
  }

  // Small whole numbers quantize and sum without error. Each group gets a scale of 1 from an
  // element that meets a zero.
  void check_exactly(Shape shape) {
    const auto whole_numbers = [&](std::int64_t rows, float first, float second) {
      Floats values = random(rows * shape.inputs, 4);
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const std::int64_t k = i % shape.inputs % kGroupInputs;
        values[i] = k == 0   ? first
                    : k == 1 ? second
                             : std::clamp(std::round(values[i]), -8.0F, 7.0F);
      }
      return values;
    };
    for (const std::string encoding : kEncodings) {
      const Floats input = whole_numbers(shape.rows, 0, activation_steps(encoding));
      const Floats weights = whole_numbers(shape.outputs, encoding == "q4" ? -8 : 127, 0);
      std::vector<Expected> expected = product(input, weights, shape, 0);
      for (Expected& element : expected) element.tolerance = 0;
      const Bytes packed = pack(encoding, weights, shape.outputs, shape.inputs);
      EXPECT_TRUE(matches(multiply(encoding, input, packed, shape), expected))
          << encoding << " " << shape.rows << "x" << shape.outputs << "x" << shape.inputs;
    }
  }
};

TEST_P(MatMul, TakesAnyNumberOfRows) {
  for (std::int64_t rows = 0; rows <= 20; ++rows) check({rows, 35, 40});
  for (const std::int64_t rows : {127, 128, 129, 257}) check({rows, 33, 9});
}

TEST_P(MatMul, TakesAnyNumberOfOutputs) {
  for (std::int64_t outputs = 0; outputs <= 66; ++outputs) {
    for (const std::int64_t rows : {1, 10}) check({rows, outputs, 6});
  }
}

double exact_gelu(double x) {
  return x * std::erfc(-x / std::numbers::sqrt2) / 2;
}

TEST_P(MatMul, ALinearLayerAddsABiasThenTakesTheGeluThenAddsAResidual) {
  for (std::int64_t count = 1; count <= 41; ++count) {
    const Shape shape{count == 41 ? 130 : 1 + count % 13, count, 5};
    const Floats input = random(shape.rows * 5);
    const Epilogue after{random(count % 2 * count), count / 2 % 2 == 1,
                         random(count / 4 % 2 * shape.rows * count)};
    for (const std::string encoding : kEncodings) {
      const Bytes weights = pack(encoding, random(count * 5), count, 5);
      std::vector<Expected> expected;
      for (double value : multiply(encoding, input, weights, shape)) {
        if (!after.bias.empty()) value += after.bias[expected.size() % count];
        const double size = 1 + std::abs(value);
        if (after.has_gelu) value = exact_gelu(value);
        if (!after.residual.empty()) value += after.residual[expected.size()];
        expected.push_back({value, (3 * size + std::abs(value)) * kRounding});
      }
      EXPECT_TRUE(
          matches(multiply(encoding, input, weights, shape, some_tiles(), &after), expected))
          << encoding << " " << count;
    }
  }
  EXPECT_EQ(refusal("mln_linear_f32", LinearArguments{.rows = 1}), "the product has no inputs");
}

TEST_P(MatMul, TheGeluHoldsOverAllNumbers) {
  Floats input{-3e38F, -1e9F, 1e9F, 3e38F, 1e-30F};
  for (int step = -1700; step <= 1700; ++step) input.push_back(static_cast<float>(step) / 100);
  std::vector<Expected> expected;
  for (const float x : input) {
    expected.push_back({exact_gelu(x), (1 + 2 * std::abs(exact_gelu(x))) * kRounding});
  }
  const Bytes one = pack("f32", {1}, 1, 1);
  const Epilogue gelu{.has_gelu = true};
  EXPECT_TRUE(matches(multiply("f32", input, one, {std::ssize(input), 1, 1}, 1, &gelu), expected));
  const Floats special = multiply("f32", {INFINITY, NAN}, one, {2, 1, 1}, 1, &gelu);
  EXPECT_EQ(special[0], INFINITY);
  EXPECT_TRUE(std::isnan(special[1]));
}

TEST_P(MatMul, TakesAnyNumberOfInputs) {
  for (std::int64_t inputs = 0; inputs <= 66; ++inputs) {
    for (const std::int64_t rows : {1, 10}) check({rows, 3, inputs});
  }
  for (const std::int64_t inputs : {576, 577, 1120, 1121, 1190}) check({11, 17, inputs});
}

TEST_P(MatMul, TakesAPanelLargerThanTheScratchMemory) {
  check({9, 1, 40'000});
}

// One misplaced product shows in these, where the tolerance of 8-bit activations could hide it.
TEST_P(MatMul, IsExactOnWholeNumbers) {
  for (std::int64_t rows = 1; rows <= 14; ++rows) check_exactly({rows, 17 + rows, 33 + 2 * rows});
  check_exactly({13, 35, 1200});
}

TEST_P(MatMul, DoesNotSaturateWhenEveryValueIsTheLargest) {
  for (const std::int64_t rows : {1, 10}) {
    for (const float x : {-3.0F, 3.0F}) {
      for (const float w : {-127.0F, 127.0F}) {
        check({rows, 16, 64}, Floats(rows * 64, x), Floats(1024, w));
      }
      // In `q4` the peak has the lowest code, and these have the highest.
      Floats weights(1024, 7);
      for (std::size_t i = 0; i < weights.size(); i += kGroupInputs) weights[i] = -8;
      check({rows, 16, 64}, Floats(rows * 64, x), weights);
    }
  }
}

TEST_P(MatMul, AnOutlierCoarsensOnlyItsOwnGroup) {
  Floats input = random(96, 1e-3F);
  Floats weights = random(96);
  input[40] = 1e6F;
  std::fill_n(&weights[32], 32, 0.0F);
  check({1, 1, 96}, input, weights);
}

TEST_P(MatMul, InQ8AnOutliersNeighboursKeepFifteenBits) {
  if (GetParam() == "neon_dotprod") GTEST_SKIP() << "it rounds every group to 8 bits";
  for (std::int64_t groups = 2; groups <= 14; ++groups) {
    const Shape shape{groups, 35, groups * kGroupInputs - 5};
    // Just under two thirds of each row's groups have an outlier, and the others are zero.
    Floats input = random(shape.rows * shape.inputs);
    for (std::int64_t i = 0; i < std::ssize(input); ++i) {
      const std::int64_t k = i % shape.inputs;
      if (k % kGroupInputs == 3) input[i] = 200;
      if ((k / kGroupInputs + i / shape.inputs) % groups >= (2 * groups - 1) / 3) input[i] = 0;
    }
    const Bytes weights = pack("q8", random(35 * shape.inputs), 35, shape.inputs);
    const Floats whole = multiply("q8", input, weights, shape, some_tiles());
    EXPECT_TRUE(
        matches(whole, product(input, unpack("q8", weights, 35, shape.inputs), shape, 32000)))
        << groups;
    EXPECT_EQ(
        multiply("q8", slice(input, shape.inputs, shape.inputs), weights, {1, 35, shape.inputs}),
        slice(whole, 35, 35));
  }
}

TEST_P(MatMul, RowsDoNotDependOnTheBatchOrTheTiles) {
  const Shape shape{23, 35, 610};
  const Floats input = random(shape.rows * shape.inputs);
  const Tiling tiling = matmul_tiling(shape.outputs, shape.inputs);
  for (const std::string encoding : kEncodings) {
    const Bytes weights =
        pack(encoding, random(shape.outputs * shape.inputs), shape.outputs, shape.inputs);
    const Floats whole = multiply(encoding, input, weights, shape, tiling.column_tiles);
    for (const std::int64_t rows : {1, 2, 3, 4, 5, 9}) {
      EXPECT_EQ(multiply(encoding, slice(input, rows * shape.inputs, rows * shape.inputs), weights,
                         {rows, shape.outputs, shape.inputs}, some_tiles()),
                slice(whole, rows * shape.outputs, rows * shape.outputs))
          << encoding << " " << rows;
    }
  }
}

TEST_P(MatMul, ANonFiniteActivationSpoilsOnlyItsOwnRow) {
  using Limits = std::numeric_limits<float>;
  for (const std::string encoding : kQuantized) {
    const Bytes weights = pack(encoding, random(40), 1, 40);
    for (const std::int64_t rows : {2, 10}) {
      const Floats clean = random(rows * 40);
      const Floats expected = multiply(encoding, clean, weights, {rows, 1, 40});
      for (const float bad : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
        for (std::int64_t place = 0; place < 40; place += 3) {
          Floats input = clean;
          input[place] = bad;
          const Floats actual = multiply(encoding, input, weights, {rows, 1, 40});
          EXPECT_TRUE(std::isnan(actual[0])) << bad << " at " << place;
          EXPECT_EQ(slice(actual, 1, rows - 1), slice(expected, 1, rows - 1));
        }
      }
    }
  }
}

TEST_P(MatMul, TakesActivationsOfAnyFiniteSize) {
  const Floats weights = random(32, 0.01F);
  for (const float size : {1e-28F, 1e37F}) check({1, 1, 32}, random(32, size), weights);
  for (const float tiny : {0.0F, 1e-44F, 1e-37F}) {
    for (const std::string encoding : kQuantized) {
      const Bytes packed = pack(encoding, weights, 1, 32);
      EXPECT_EQ(multiply(encoding, Floats(32, tiny), packed, {1, 1, 32}), Floats{0}) << encoding;
    }
  }
}

TEST_P(MatMul, RefusesNegativeSizesAndTilesThatDoNotExist) {
  EXPECT_EQ(refusal("mln_quantize_q8", QuantizeArguments{.rows = -1}), "a size is negative");
  EXPECT_EQ(refusal("mln_matmul_q8", MatMulArguments{.outputs = -1}), "a size is negative");
  for (const KernelTile tile : {KernelTile{0, 0}, KernelTile{2, 2}, KernelTile{-1, 2}}) {
    MatMulArguments call{.tile = tile};
    EXPECT_EQ(run_tile("mln_matmul_f32", &call), "the tile index is out of range");
  }
}

FOR_EACH_INSTRUCTION_SET(MatMul);

}  // namespace
}  // namespace M::Kernels
