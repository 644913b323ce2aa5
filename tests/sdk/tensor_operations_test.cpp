// The result shapes and the refusals of docs/tensor-operations.md.

#include <gtest/gtest.h>

#include <mln/sdk/functional.hpp>

#include "support/diagnostics.hpp"

namespace Mln::Sdk {
namespace {

using namespace Functional;
using V = Shape;

constexpr std::int64_t kAny = Tensor::Dynamic;
constexpr std::int64_t kHuge = std::int64_t{1} << 40;

class TensorOperations : public testing::Test {
 protected:
  Tensor f32(Shape shape) { return ops.insert<Input>(Tensor(std::move(shape), DType::Float32)); }
  Tensor i32(Shape shape) { return ops.insert<Input>(Tensor(std::move(shape), DType::Int32)); }

  /// The result's shape, or the cause of the refusal, must contain `words`.
  template <typename Op, typename... Args>
  void expect(const std::string& words, const Args&... arguments) {
    std::string outcome;
    try {
      outcome = message("{}", ops.insert<Op>(arguments...).shape);
    } catch (const Diagnostic& failure) {
      EXPECT_EQ(failure.number(), 1001);
      outcome = failure.message().substr(failure.message().find("): "));
    }
    EXPECT_THAT(outcome, testing::HasSubstr(words));
  }

  Operations ops{"net"};
};

TEST_F(TensorOperations, Reshaping) {
  expect<Reshape>("[?, ?, 2, 2]", f32({kAny, kAny, 4}), V{kAny, kAny, 2, 2});
  expect<Reshape>("another number of elements", f32({7}), V{kAny, 2});
  expect<Reshape>("another number of elements", f32({kAny, 4}), V{6});
  expect<DynamicReshape>("a vector of 2 integers", f32({4}), i32({3}), V{kAny, kAny});
  expect<DynamicReshape>("a vector of 1 integers", f32({4}), f32({1}), V{kAny});
  expect<Flatten>("[2, ?]", f32({2, kAny, 4}), 1, 2);
  expect<Flatten>("no axes 1 to 0", f32({2, 3}), 1, 0);
  expect<Unflatten>("[?, 3, 4, ?]", f32({kAny, 12, kAny}), 1, V{kAny, 4});
  expect<Unflatten>("does not split into [?, 5]", f32({12}), 0, V{kAny, 5});
  expect<Unflatten>("several dynamic ones", f32({kAny}), 0, V{kAny, kAny});
  expect<Unflatten>("beside an empty one", f32({0}), 0, V{kAny, 0});
}

TEST_F(TensorOperations, Rearranging) {
  expect<Transpose>("each axis once", f32({2, 3}), V{0, 0});
  expect<Transpose>("each axis once", f32({2, 3}), V{1});
  expect<Reverse>("out of range", f32({2}), V{-1});
  expect<Concatenate>("[5, 7]", f32({kAny, 3}), f32({5, 4}), 1);
  expect<Concatenate>("only along axis 0", f32({2, 3}), f32({2, 4}), 0);
  expect<Concatenate>("only along axis 0", f32({2, 3}), f32({2}), 0);
  expect<Concatenate>("the dtypes differ", f32({2}), i32({2}), 0);
}

TEST_F(TensorOperations, Broadcasting) {
  expect<Broadcast>("does not broadcast to [3, 4]", f32({3}), V{3, 4}, V{1});
  expect<Broadcast>("does not broadcast to [3]", f32({3}), V{3}, V{1});
  expect<Broadcast>("needs a shape source", f32({3}), V{kAny, 3}, V{1});
  expect<Broadcast>("needs a shape source", f32({1}), V{kAny}, V{0});
  expect<Broadcast>("[?, 3]", f32({3}), V{kAny, 3}, V{1}, i32({5, 6, kAny}));
  expect<Broadcast>("needs a shape source", f32({3}), V{kAny, 3}, V{1}, i32({5}));
  expect<Broadcast>("too many elements", f32({}), V{kHuge, kHuge}, V{});
  expect<DynamicBroadcast>("does not broadcast", f32({3}), i32({1}), V{4}, V{0});
  expect<Expand>("[2, 5, ?, 4, ?]", f32({kAny, 1, 4, kAny}), i32({2, 5, kAny, kAny, 1}));
  expect<Expand>("do not broadcast", f32({2}), f32({3}));
}

TEST_F(TensorOperations, Padding) {
  expect<Pad>("[8, ?]", f32({3, kAny}), f32({}), V{-1, 1}, V{2, 1}, V{2, 0});
  expect<Pad>("removes more than axis 0 has", f32({3}), f32({}), V{-2}, V{-2}, V{0});
  expect<Pad>("not negative", f32({3}), f32({}), V{0}, V{0}, V{-1});
  expect<Pad>("at most 2^48", f32({3}), f32({}), V{INT64_MAX}, V{INT64_MAX}, V{0});
  expect<Pad>("too many elements", f32({kHuge}), f32({}), V{0}, V{0}, V{kHuge});
  expect<Pad>("a scalar of the same dtype", f32({3}), f32({1}), V{0}, V{0}, V{0});
  expect<DynamicPad>("vectors of 1 integers", f32({3}), f32({}), i32({1}), i32({}), i32({1}), V{4});
  expect<DynamicPad>("another rank", f32({3}), f32({}), i32({1}), i32({1}), i32({1}), V{});
}

TEST_F(TensorOperations, Slicing) {
  expect<Slice>("[2, 4, ?]", f32({5, 5, kAny}), V{1, 1, 1}, V{5, kAny, kAny}, V{3, 1, 1});
  expect<Slice>("[2, 3]", f32({5, 5}), V{0, 0}, V{2, kAny}, V{1, 1}, f32({3}), V{0});
  expect<Slice>("[2, 3]", f32({5, 5}), V{0, 0}, V{2, kAny}, V{1, 1}, f32({3}), V{-1, 0});
  expect<Slice>("an axis of the source", f32({5}), V{0}, V{kAny}, V{1}, f32({3}), V{1});
  expect<Slice>("not a range inside it", f32({5}), V{0}, V{6}, V{1});
  expect<Slice>("not a range inside it", f32({kAny}), V{3}, V{2}, V{1});
  expect<Slice>("a positive stride", f32({5}), V{0}, V{5}, V{0});
  expect<RealDynamicSlice>("does not fit", f32({5}), i32({1}), i32({1}), i32({1}), V{6});
  expect<DynamicSlice>("one integer scalar start", f32({5}), std::vector{f32({})}, V{1});
  expect<DynamicUpdateSlice>("does not fit", f32({5}), f32({6}), std::vector{i32({})});
  expect<DynamicUpdateSlice>("one integer scalar start", f32({5}), f32({1}), std::vector<Tensor>{});
  expect<SetDimensionSize>("[2, ?]", f32({2, 3}), i32({}), 1);
  expect<SetDimensionSize>("an integer scalar", f32({2}), i32({1}), 0);
}

TEST_F(TensorOperations, Scattering) {
  const auto scatter = [&](const std::string& words, const V& indices, const V& updates,
                           const V& window, const V& inserted, const V& to_operand,
                           std::int64_t vector_axis) {
    expect<Scatter>(words, f32({5, 3}), i32(indices), f32(updates), window, inserted, V{}, V{},
                    to_operand, vector_axis, false, false, ScatterUpdate::Add);
  };
  scatter("[5, 3]", {4, 1}, {4, 3}, {1}, {0}, {0}, 1);
  scatter("along axis 3", {4, 1}, {4, 3}, {1}, {0}, {0}, 3);
  scatter("an axis for each element", {4, 2}, {4, 3}, {1}, {0}, {0}, 1);
  scatter("out of range", {4, 1}, {4, 3}, {1}, {0}, {2}, 1);
  scatter("rising order", {1}, {2, 2}, {1, 0}, {}, {0}, 0);
  scatter("does not fit", {4, 1}, {4, 4}, {1}, {0}, {0}, 1);
  scatter("does not fit", {4, 1}, {4, 3}, {1}, {}, {0}, 1);
  scatter("one window for each index vector", {4, 1}, {5, 3}, {1}, {0}, {0}, 1);
}

TEST_F(TensorOperations, Products) {
  expect<Dot>("vectors or matrices", f32({}), f32({2}), V{});
  expect<Dot>("the result is [3], not [2]", f32({2}), f32({2, 3}), V{2});
  const auto einsum = [&](const std::string& words, const char* equation, const V& out) {
    expect<Einsum>(words, f32({2, 3}), f32({3, 4}), equation, out);
  };
  einsum("[4, 2]", "zj,jA", {4, 2});
  einsum("the result is [2, 4], not [4, 2]", "ij,jk->ik", {4, 2});
  einsum("one term for each operand", "ij->i", {});
  einsum("`ijk` does not name the axes of [2, 3]", "ijk,jk->", {});
  einsum("axis 0 of `ik` differs", "ij,ik->", {});
  einsum("`x` is twice in the result, or in no operand", "ij,jk->x", {});
  einsum("`i` is twice in the result", "ij,jk->ii", {});
  einsum("`i.` must be letters", "i.,jk->", {});
  einsum("the result needs a `...`", "...j,jk->k", {4});
  expect<UnaryEinsum>("axis 1 of `ii` differs", f32({1, 3}), "ii", V{});
}

TEST_F(TensorOperations, LinearAlgebra) {
  expect<Cholesky>("square matrices of floats", f32({2, 3}));
  expect<Cholesky>("square matrices of floats", i32({2, 2}));
  expect<TriangularSolve>("N rows", f32({2, 2}), f32({3, 2}));
  expect<TriangularSolve>("N columns", f32({2, 2}), f32({2, 3}), false);
  expect<TriangularSolve>("the batch extents differ", f32({4, 2, 2}), f32({2, 2}));
}

TEST_F(TensorOperations, Images) {
  const auto conv = [&](const std::string& words, const V& weights, const V& bias,
                        std::int64_t groups) {
    expect<Conv2D>(words, f32({kAny, 4, 9, kAny}), f32(weights), f32(bias), V{2, 1}, V{1, 0, 0, 0},
                   V{2, 1}, groups);
  };
  conv("[?, 6, 3, ?]", {6, 2, 3, 3}, {6}, 2);
  conv("a static [outputs", {6, 2, 3}, {6}, 2);
  conv("do not split into 4 groups", {6, 1, 3, 3}, {6}, 4);
  conv("do not split into 0 groups", {6, 1, 3, 3}, {6}, 0);
  conv("need 2 channels", {6, 2, 3, 3}, {6}, 1);
  conv("the bias must be [6]", {6, 4, 3, 3}, {4}, 1);
  conv("larger than the padded image", {6, 4, 6, 3}, {6}, 1);
  expect<MaxPool2D>("it needs an image", f32({4, 4}), V{2, 2}, V{2, 2}, V(4, 0));
  expect<MaxPool2D>("two positive numbers", f32({1, 1, 4, 4}), V{2, 2}, V{0, 2}, V(4, 0));
  expect<MaxPool2D>("top, bottom, left and right", f32({1, 1, 4, 4}), V{2, 2}, V{2, 2}, V{1, 1});
  expect<AveragePool2D>("it needs floats", i32({1, 1, 4, 4}), V{2, 2}, V{2, 2}, V(4, 0));
  expect<Upsample>("[1, 3, ?, 12]", f32({1, 3, kAny, 4}), V{1, 1, 2, 3});
  expect<Upsample>("positive factors", f32({4}), V{0});
}

TEST_F(TensorOperations, Attention) {
  const Tensor kv = f32({2, 7, 8});
  expect<Functional::Attention>("[6, ?, 5]", f32({6, kAny, 8}), kv, f32({2, 7, 5}), 1.0);
  expect<Functional::Attention>("5 heads cannot share 2", f32({5, 3, 8}), kv, kv, 1.0);
  expect<Functional::Attention>("of one rank", f32({3, 8}), kv, kv, 1.0);
  expect<Functional::Attention>("differ in size", f32({2, 3, 4}), kv, kv, 1.0);
  expect<Functional::Attention>("differ only in size", kv, kv, f32({2, 6, 8}), 1.0);
  expect<Functional::Attention>("does not broadcast to [2, 7, 7]", kv, kv, kv, 1.0, f32({6}));
  expect<Functional::Attention>("floats of one dtype", kv, kv, kv, 1.0, i32({7}));
}

TEST_F(TensorOperations, HostPrimitives) {
  const std::vector x{f32({kAny, 2})};
  const std::vector<Tensor> none;
  expect<HostPrimitive>("[?, 2]", "a.b_2", none, x);
  expect<HostPrimitive>("[3]", "a.b", x, std::vector{Tensor({3})});
  expect<HostPrimitive>("as a value of the graph", "a.b", x, std::vector{Tensor({kAny})});
  expect<HostPrimitive>("no result", "a.b", x, none);
  expect<HostPrimitive>("4-bit", "a.b", x, std::vector{Tensor({2}, DType::Int4)});
  expect<HostPrimitive>("is IREE's", "hal.b", x, x);
  for (const char* name : {"", "a", "a.", ".b", "a.b.c", "a.1", "a.\"b"}) {
    expect<HostPrimitive>("is not the `module.name`", name, x, x);
  }
}

TEST_F(TensorOperations, Recurrences) {
  expect<CausalConv1D>("[25]", f32({2, 5}), f32({5, 4}), f32({3, 5}));
  expect<CausalConv1D>("the kernel must be [5, taps]", f32({2, 5}), f32({4, 5}), f32({3, 5}));
  expect<CausalConv1D>("the state must be [3, 5]", f32({2, 5}), f32({5, 4}), f32({5, 3}));
  const Tensor k = f32({kAny, 2, 6});
  const Tensor v = f32({kAny, 4, 5});
  const Tensor gate = f32({kAny, 4});
  const Tensor state = f32({4, 6, 5});
  expect<GatedDeltaRule>("the state must be [4, 6, 5]", k, k, v, gate, gate, f32({4, 5, 6}));
  expect<GatedDeltaRule>("decay and beta must be [?, 4]", k, k, v, gate, f32({kAny, 2}), state);
  expect<GatedDeltaRule>("3 heads cannot share 2", k, k, f32({kAny, 3, 5}), gate, gate, state);
  expect<GatedDeltaRule>("differ in shape", k, v, v, gate, gate, state);
  EXPECT_THAT([&] { Recurrence::split(ops, v); }, Testing::Raises("E1001", "`split` needs"));
}

}  // namespace
}  // namespace Mln::Sdk
