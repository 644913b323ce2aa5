// What the operators, free functions and `Nn` modules refuse, and where they place an operation.
// tests/compiler/test_math.py checks their values.

#include <gtest/gtest.h>

#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>

#include "support/diagnostics.hpp"

namespace Mln::Sdk {
namespace {

using Testing::Raises;

class Math : public testing::Test {
 protected:
  Math() { net.name = "net"; }

  Tensor input(Shape shape, DType dtype = DType::Float32) {
    return net.operations.insert<Functional::Input>(Tensor(std::move(shape), dtype));
  }

  Module net;
  Scope scope{net.operations};
};

struct Counter : Module {
  std::size_t forward(const Tensor&, auto... more) { return sizeof...(more); }
};

std::string here(std::string_view path, Source at = {}) {
  return message("{}, at {}:{}", path, at.file, at.line);
}

TEST_F(Math, AnErrorNamesTheLineOfTheOutermostCall) {
  const Tensor x = input({2, 3});
  EXPECT_THAT([&] { x + input({4}); }, Raises("E1001", "operator+(f32[2, 3], f32[4]): the shapes"));
  EXPECT_THAT([&] { x + input({4}); }, Raises("E1001", here("net")));
  EXPECT_THAT([&] { gelu(input({2}, DType::Int32)); }, Raises("E1001", here("net")));

  const Child attention = net.modules.insert<Nn::Attention>("a", Nn::Attention::Options{8, 2});
  EXPECT_THAT([&] { attention(x); }, Raises("E1001", here("net.a.q_proj")));
  EXPECT_THAT([&] { attention(x); }, Raises("E1001", "Linear(f32[2, 3], [8, 8]): the input's"));
}

TEST_F(Math, AnOperatorBelongsToTheModuleThatIsRunning) {
  struct Twice : Module {
    Tensor forward(const Tensor& x) { return x * 2; }
  };
  const Child list = net.modules.insert<Nn::List<Twice>>("list");
  list->append();
  list->append();
  const Tensor y = list(input({3}));
  EXPECT_EQ(y.def->path(), "net.list.1");
  EXPECT_EQ(y.def->operands()[0].def->path(), "net.list.0");
  EXPECT_EQ((y + 1).def->path(), "net");
}

TEST_F(Math, AVariadicForwardGetsOnlyItsCallersArguments) {
  const Child counter = net.modules.insert<Counter>("counter");
  EXPECT_EQ(counter(input({3}), 1, 2), 2U);
}

TEST_F(Math, ANumberMustBeAValueOfAnIntegerTensorsDtype) {
  const Tensor bytes = input({2}, DType::UInt8);
  EXPECT_EQ((255 - bytes).dtype, DType::UInt8);
  EXPECT_THAT([&] { bytes * 0.5; }, Raises("E1001", "0.5 is not a value of u8"));
  EXPECT_THAT([&] { bytes + 256; }, Raises("E1001", "256 is not a value of u8"));
  EXPECT_THAT([&] { -1 + bytes; }, Raises("E1001", "-1 is not a value of u8"));
  const Tensor wide = input({2}, DType::Int64);
  EXPECT_THAT([&] { wide + ((1LL << 53) + 1); }, Raises("E1001", "53 significant bits"));
}

TEST_F(Math, ShapesAreInferredOrRefused) {
  const Tensor x = input({-1, 1, 6});
  EXPECT_EQ((input({4, 1}) * x).shape, (Shape{-1, 4, 6}));
  EXPECT_EQ(reshape(input({4, 6}), {-1, 8}).shape, (Shape{3, 8}));
  EXPECT_EQ(mean(x, {0, -1}, true).shape, (Shape{1, 1, 1}));
  EXPECT_EQ(slice(x, 2, 4, 2).shape, (Shape{-1, 1, 0}));
  EXPECT_THAT([&] { softmax(x, 3); }, Raises("E1001", "softmax(f32[?, 1, 6]): there is no axis 3"));
  EXPECT_THAT([&] { sum(x, {2, -1}); }, Raises("E1001", "an axis is repeated"));
  EXPECT_THAT([&] { squeeze(x, 0); }, Raises("E1001", "is not 1"));
  EXPECT_THAT([&] { split(x, 4, 2); }, Raises("E1001", "no 4 equal parts"));
  EXPECT_THAT([&] { select(x, 2, 6); }, Raises("E1001", "no index 6"));
  EXPECT_THAT([&] { slice(x, 0, 0, {}, -1); }, Raises("E1001", "use flip"));
  EXPECT_THAT([&] { concat({}); }, Raises("E1001", "at least one"));
  EXPECT_THAT([&] { matmul(input({2, 1, 6}), input({3, 6, 1})); }, Raises("E1001", "leading"));
  EXPECT_THAT([&] { einsum("ab,c->a", x, x); }, Raises("E1001", "`ab` does not name the axes"));
  EXPECT_THAT([&] { einsum("abc,abc->z", x, x); }, Raises("E1001", "or in no operand"));
  EXPECT_THAT([] { Nn::Conv2D(3, 4, 1, 1, 0, 1, 2); }, Raises("E1007", "2 equal groups"));
}

TEST_F(Math, ACheckpointPrefixStandsForThePathInKeys) {
  net.checkpoint_prefix = "model";
  const Tensor weight = net.modules.insert<Nn::Linear>("up", 2, 3)->parameters.at("weight");
  EXPECT_EQ(weight.def->path(), "net.up.weight");
  EXPECT_EQ(static_cast<const Functional::Const&>(*weight.def).weight.name, "model.up.weight");
}

TEST(MathOutsideAGraph, IsRefused) {
  EXPECT_THAT([] { arange(3); }, Raises("E1006", "`arange`"));
}

}  // namespace
}  // namespace Mln::Sdk
