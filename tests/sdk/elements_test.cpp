// What the operations of docs/operations.md infer, and what they refuse.

#include <gtest/gtest.h>

#include <mln/sdk/functional.hpp>

#include "support/diagnostics.hpp"

namespace Mln::Sdk {
namespace {

using namespace Functional;
using enum DType;
using Tensors = std::vector<Tensor>;

class Elements : public testing::Test {
 protected:
  Tensor input(Shape shape, DType dtype = Float32) {
    return ops.insert<Input>(Tensor(std::move(shape), dtype));
  }
  Tensor open() { return ops.insert<Const>(Weight{{}, {}, 2.0}); }

  /// The results' types, or the cause of the refusal.
  template <typename Op, typename... Args>
  std::string outcome(const Args&... arguments) {
    try {
      std::string types;
      for (const Tensor& x : ops.insert_many<Op>(arguments...)) {
        types += message("{}{}", x.dtype ? dtype_name(*x.dtype) : "", x.shape);
      }
      return types;
    } catch (const Diagnostic& failure) {
      EXPECT_EQ(failure.number(), 1001);
      return failure.message().substr(failure.message().find("): ") + 3);
    }
  }

  Operations ops{"net"};
};

TEST_F(Elements, AnOpenOperandTakesTheDtypeOfTheOther) {
  EXPECT_EQ(outcome<ShiftLeftLogical>(open(), input({}, UInt4)), "u4[]");
  EXPECT_EQ(outcome<Power>(input({-1}, Float16), open()), "f16[?]");
  EXPECT_EQ(outcome<Add>(open(), open()), "[]");
  EXPECT_EQ(outcome<Less>(open(), open()), "bool[]");
  EXPECT_EQ(outcome<Clamp>(open(), input({3}, Int8), open()), "i8[3]");
}

TEST_F(Elements, EachFunctionHasItsDtypes) {
  EXPECT_EQ(outcome<IsFinite>(input({2}, BFloat16)), "bool[2]");
  EXPECT_EQ(outcome<Negate>(input({2}, Bool)), "it needs numbers; insert a Convert");
  EXPECT_EQ(outcome<Atan2>(input({2}, Int8), open()), "it needs floats; insert a Convert");
  EXPECT_EQ(outcome<PopulationCount>(input({2}, Bool)), "it needs integers; insert a Convert");
  EXPECT_EQ(outcome<BitwiseOr>(open(), open()), "it needs integers or bools; insert a Convert");
  EXPECT_EQ(outcome<ReducePrecision>(input({2}), 0, 3),
            "no format has 0 bits of exponent and 3 of mantissa");
}

TEST_F(Elements, SelectAndClampBroadcast) {
  EXPECT_EQ(outcome<Select>(input({-1, 1}, Bool), input({3}), open()), "f32[?, 3]");
  EXPECT_EQ(outcome<Select>(input({-1}, Bool), input({3}), input({1})), "f32[3]");
  EXPECT_EQ(outcome<Select>(input({2}, Bool), input({3}), open()),
            "the operands do not broadcast to each other");
  EXPECT_EQ(outcome<Select>(input({2}), open(), open()),
            "the condition must be bools; insert a comparison");
  EXPECT_EQ(outcome<Select>(input({}, Bool), input({}), input({}, Int8)),
            "the dtypes differ; insert a Convert");
  EXPECT_EQ(outcome<Clamp>(input({2, 3}), input({3}), open()),
            "a bound does not broadcast to the second operand");
}

TEST_F(Elements, ABitcastKeepsTheNumberOfBits) {
  EXPECT_EQ(outcome<BitcastConvert>(input({-1}), UInt4, Shape{-1, 8}), "u4[?, 8]");
  EXPECT_EQ(outcome<BitcastConvert>(input({3}), UInt8, Shape{12}),
            "the result is [3, 4], not [12]");
  EXPECT_EQ(outcome<BitcastConvert>(input({-1}, UInt8), Float16, Shape{}),
            "for f16, the last extent must be 2");
  EXPECT_EQ(outcome<BitcastConvert>(input({3}, UInt8), Bool, Shape{3}),
            "a bool has no bits; insert a Convert");
}

TEST_F(Elements, GeneratorsNeedTheirShape) {
  EXPECT_EQ(outcome<Literal>(std::vector{1.0, 2.0}, Shape{3}), "2 values do not fill [3]");
  EXPECT_EQ(outcome<Literal>(std::vector{1.0}, Shape{-1}), "1 values do not fill [?]");
  EXPECT_EQ(outcome<Iota>(Shape{-1}, 0, Int32), "[?] is dynamic; use DynamicIota");
  EXPECT_EQ(outcome<Iota>(Shape{3}, 1, Int32), "[3] has no axis 1");
  EXPECT_EQ(outcome<Iota>(Shape{3}, 0, Bool), "it cannot count in bools");
  EXPECT_EQ(outcome<DynamicIota>(input({1}, Int32), Shape{-1, 2}, 0, Int32),
            "the extents of [?, 2] must be 2 integers");
}

TEST_F(Elements, RandomNumbersCheckTheirParameters) {
  const Tensor extents = input({1}, Int64);
  EXPECT_EQ(outcome<Rng>(input({2}), open(), extents, Shape{2}, Distribution::Uniform),
            "the first two operands must be scalars");
  EXPECT_EQ(outcome<Rng>(input({}, Int8), open(), extents, Shape{2}, Distribution::Normal),
            "a normal distribution needs floats");
  const Tensor state = input({3}, UInt64);
  EXPECT_EQ(outcome<RngBitGenerator>(state, Shape{2}, UInt8), "u64[3]u8[2]");
  EXPECT_EQ(outcome<RngBitGenerator>(state, Shape{2}, UInt8, RngAlgorithm::ThreeFry),
            "the state must be u64[2]");
  EXPECT_EQ(outcome<RngBitGenerator>(state, Shape{-1}, UInt8), "[?] is dynamic");
}

TEST_F(Elements, FoldsCheckTheirAxesAndOperands) {
  const Tensor x = input({2, 3});
  EXPECT_EQ(outcome<ReduceSum>(input({2}, Bool), Shape{0}), "it needs numbers; insert a Convert");
  EXPECT_EQ(outcome<Reduce>(x, open(), Shape{0}, Shape{2}, Reduction::Add),
            "the result is [3], not [2]");
  EXPECT_EQ(outcome<Reduce>(x, x, Shape{0}, Shape{3}, Reduction::Add),
            "the initial value must be a scalar");
  EXPECT_EQ(outcome<Reduce>(x, open(), Shape{0}, Shape{3}, Reduction::Xor),
            "it needs integers or bools; insert a Convert");
  EXPECT_EQ(outcome<Sort>(Tensors{x, input({-1, 3}, Int8)}, 1, true), "f32[2, 3]i8[2, 3]");
  EXPECT_EQ(outcome<Sort>(Tensors{}, 0, true), "there is nothing to sort");
  EXPECT_EQ(outcome<Sort>(Tensors{x}, 2, true), "there is no axis 2");
  EXPECT_EQ(outcome<Sort>(Tensors{x, input({3})}, 0, true), "the shapes differ");
}

TEST_F(Elements, BatchNormsHaveAVectorOfFeatures) {
  const Tensor x = input({2, 3});
  const Tensor v = input({3});
  EXPECT_EQ(outcome<BatchNormTraining>(x, v, v, 1e-5F, 1), "f32[2, 3]f32[3]f32[3]");
  EXPECT_EQ(outcome<BatchNormTraining>(x, v, v, 1e-5F, -1), "there is no axis -1");
  EXPECT_EQ(outcome<BatchNormInference>(x, v, v, v, x, 1e-5F, 1),
            "operand 4 must be [3], an element for each feature");
  EXPECT_EQ(outcome<BatchNormGrad>(x, v, v, v, v, 1e-5F, 1), "the gradient has another shape");
}

TEST_F(Elements, ALoopKeepsItsValuesType) {
  const Tensor x = input({3});
  const auto index = [](Operations&, const Tensor& i, const Tensor&) { return i; };
  const auto nothing = [](Operations&, const Tensor&, const Tensor&) { return Tensor(); };
  EXPECT_EQ(outcome<Loop>(x, 2, index), "the body turns f32[3] into i32[]");
  EXPECT_EQ(outcome<Loop>(x, -1, index), "the count -1 is negative or above i32");
  EXPECT_EQ(outcome<Loop>(x, 2, nothing), "the body returned a tensor that nothing computes");
  const auto sum = [&](Operations& body, const Tensor&, const Tensor& value) {
    return body.insert<Add>(value, input({4}));
  };
  EXPECT_THAT([&] { ops.insert<Loop>(x, 2, sum); }, Testing::Raises("E1001", "net, at "));
}

TEST_F(Elements, AMapWorksOnScalars) {
  using Operands = std::vector<Map::Operand>;
  const Tensor x = input({3});
  const auto same = [](Operations&, std::span<const Tensor> scalars) { return scalars[0]; };
  EXPECT_EQ(outcome<Map>(Operands{{x, Int8, {1}}}, Shape{2, 3}, Bool, same), "bool[2, 3]");
  EXPECT_EQ(outcome<Map>(Operands{{x, Int8, {0}}}, Shape{2, 3}, Int8, same),
            "operand 0 does not fit [2, 3]");
  EXPECT_EQ(outcome<Map>(Operands{{x, Int8, {2}}}, Shape{2, 3}, Int8, same),
            "operand 0 needs another axis of [2, 3] for each of its own");
  EXPECT_EQ(outcome<Map>(Operands{{x, Int8, {1}}}, Shape{-1, 3}, Int8, same),
            "no operand gives a dynamic extent of [?, 3]");
  const auto sum = [&](Operations& body, std::span<const Tensor> scalars) {
    return body.insert<ReduceSum>(body.insert<Add>(x, scalars[0]), Shape{0});
  };
  EXPECT_EQ(outcome<Map>(Operands{{x, Float32, {0}}}, Shape{3}, Float32, sum),
            "the body's Add is neither elementwise on scalars nor a Gather of one element");
}

}  // namespace
}  // namespace Mln::Sdk
