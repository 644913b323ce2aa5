#include <gtest/gtest.h>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/functional/packedattention.hpp>
#include <mln/sdk/nn/linear.hpp>
#include <mln/sdk/nn/silu.hpp>
#include <syn/build.hpp>

#include "support/diagnostics.hpp"

namespace Mln::Sdk {
namespace {

using namespace Functional;
using Testing::Raises;

class Graph : public testing::Test {
 protected:
  Graph() { net.name = "net"; }

  Tensor input(Shape shape, DType dtype = DType::Float32) {
    return net.operations.insert<Input>(Tensor(std::move(shape), dtype));
  }
  Tensor position() { return input({}, DType::Int32); }

  /// The result's shape, or the cause of the refusal.
  template <typename Op, typename... Args>
  std::string outcome(const Args&... arguments) {
    try {
      return message("{}", net.operations.insert<Op>(arguments...).shape);
    } catch (const Diagnostic& failure) {
      return failure.message().substr(failure.message().find("): ") + 3);
    }
  }

  Module net;
};

TEST_F(Graph, ARefusalNamesTheOperationItsOperandsAndThePath) {
  auto* layer = net.modules.insert<Nn::Linear>("up", Weight{{}, {8, 4}});
  EXPECT_THAT(
      [&] { layer->forward(input({-1, 5})); },
      Raises("E1001", "Linear(f32[?, 5], [8, 4]): the input's last extent must be 4\n --> net.up"));
  EXPECT_THAT([&] { layer->forward(input({})); }, Raises("E1001", "last extent"));
  EXPECT_THAT([&] { layer->forward(Tensor({4})); }, Raises("E1001", "not an input"));
}

TEST_F(Graph, ChildrenAndParametersAreFoundByName) {
  Module* block = net.modules.insert<Module>("0");
  block->modules.insert<Nn::Linear>("up", Weight{{}, {8, 4}}, Weight{{}, {8}});
  EXPECT_EQ(block->modules.at("up")->entrypoint(), "net.0.up.forward");
  EXPECT_EQ(block->modules.at("up")->parameters.at("bias").def->path(), "net.0.up.bias");
  EXPECT_EQ(block->modules.forward<Nn::Linear>("up", input({2, 3, 4})).shape, (Shape{2, 3, 8}));

  EXPECT_THAT([&] { block->modules.insert<Nn::SiLU>("up"); }, Raises("E1002", "`up`"));
  EXPECT_THAT([&] { block->modules.insert("down", nullptr); }, Raises("E1004", "a null pointer"));
  EXPECT_THAT([&] { (void)block->modules.at("down"); }, Raises("E1003", "there are: up"));
  EXPECT_THAT([&] { (void)block->modules.at<Nn::SiLU>("up"); }, Raises("E1004", "`up`"));
  EXPECT_THAT([&] { (void)net.parameters.at("g"); }, Raises("E1003", "`g`"));
  block->modules.erase("up");
  EXPECT_EQ(block->modules.begin(), block->modules.end());
  EXPECT_THAT([&] { net.graph({}); }, Raises("E1005"));
}

TEST_F(Graph, ElementwiseOperandsMustAgree) {
  EXPECT_EQ(outcome<Add>(input({-1, 3}), input({1, 3})), "[?, 3]");
  EXPECT_EQ(outcome<Add>(input({3}), input({2, 3})),
            "the second operand does not broadcast to the first");
  EXPECT_EQ(outcome<Add>(input({3}), input({3}, DType::Int32)),
            "the dtypes differ; insert a Convert");
  EXPECT_EQ(outcome<Exp>(input({3}, DType::Int32)), "it needs floats; insert a Convert");
}

TEST_F(Graph, IndexingChecksShapesAndAxes) {
  EXPECT_EQ(outcome<Reshape>(input({2, 3}), Shape{7}), "[7] has another number of elements");
  EXPECT_EQ(outcome<Reshape>(input({-1}), Shape{-1, -1}), "[?, ?] has several dynamic extents");
  EXPECT_EQ(outcome<Reshape>(input({-1}), Shape(17, 1)), "the rank 17 is above the limit of 16");
  EXPECT_EQ(outcome<Reshape>(input({-1}), Shape{-2}),
            "the shape [-2] has a negative extent or too many elements");
  EXPECT_EQ(outcome<Gather>(input({2, 3, 4}), input({-1, 5}, DType::UInt8), 1), "[2, ?, 5, 4]");
  EXPECT_EQ(outcome<Gather>(input({2}), input({1}), 0), "the indices must be integers");
  EXPECT_EQ(outcome<Gather>(input({2}), position(), 1), "the table has no axis 1");
  EXPECT_EQ(outcome<DynamicSlice>(input({2}), std::vector{position()}, Shape{3}),
            "a block of [3] does not fit");
  EXPECT_EQ(outcome<ReduceSum>(input({2, 3}), Shape{1, 1}), "an axis is repeated or out of range");
}

TEST_F(Graph, ProductsPairTheirAxes) {
  EXPECT_EQ(outcome<MatMul>(input({5, 2, 3}), input({5, 3, 4})), "[5, 2, 4]");
  EXPECT_EQ(outcome<MatMul>(input({5, 2, 3}), input({3, 4})), "[5, 2, 4]");
  EXPECT_EQ(outcome<MatMul>(input({5, 2, 3}), input({6, 3, 4})), "the batch extents differ");
  EXPECT_EQ(outcome<DotGeneral>(input({2, 3}), input({3}), Shape{}, Shape{}, Shape{1}, Shape{0},
                                Shape{3}),
            "the result is [2], not [3]");
}

TEST_F(Graph, TransformerStepsCheckTheirHeads) {
  EXPECT_EQ(outcome<RmsNorm>(input({-1, 4}), input({3}), 1e-5), "the gain must be [4]");
  EXPECT_EQ(outcome<Rotary>(input({-1, 2, 4}), position(), std::vector<float>{1}),
            "1 frequencies need heads of size 2");
  const Tensor cache = input(CachedAttention::cache_type(3, 2, 20, 4, DType::Float32).shape);
  const Tensor kv = input({-1, 2, 4});
  const auto attend = [&](std::int64_t heads, std::int64_t layer) {
    return outcome<CachedAttention>(input({-1, heads, 4}), kv, kv, cache, position(), layer, 1.0);
  };
  EXPECT_EQ(attend(6, 2), "[?, 6, 4]");
  EXPECT_EQ(attend(5, 2), "5 heads cannot share 2 KV heads evenly");
  EXPECT_EQ(attend(6, 3), "the cache has no layer 3");
  const Tensor ends = input({-1}, DType::Int32);
  EXPECT_EQ(outcome<PackedAttention>(kv, kv, kv, ends, 1.0), "[?, 2, 4]");
  EXPECT_EQ(outcome<PackedAttention>(kv, kv, input({-1, 1, 4}), ends, 1.0),
            "the queries, keys and values differ in shape");
  EXPECT_EQ(outcome<PackedAttention>(kv, kv, kv, position(), 1.0),
            "the ends must be an i32 vector");
}

TEST(Build, IsRefusedOutsideABuild) {
  EXPECT_THAT([] { (void)Syn::Build::file("net", "config.json"); }, Raises("E1010"));
}

}  // namespace
}  // namespace Mln::Sdk
