// Graphs whose modules the tests' policies put on different devices.

#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>
#include <syn/package.hpp>

namespace {

using namespace Mln::Sdk;
using enum Mln::DType;
using Tensors = std::vector<Tensor>;
using Aliases = std::vector<std::pair<std::size_t, std::size_t>>;
using Functional::CachedAttention;

constexpr std::int64_t kAny = Tensor::Dynamic;

/// Three layers, with a branch around the second. It adds the rows of its result to a total.
struct Net : Module {
  Child<Nn::Linear> a = modules.insert<Nn::Linear>("a", 8, 40, false);
  Child<Nn::Linear> b = modules.insert<Nn::Linear>("b", 40, 40, false);
  Child<Nn::Linear> c = modules.insert<Nn::Linear>("c", 40, 3, false);

  Net() { name = "net"; }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 8}, Float32}, {{3}, Float32}}};
  }
  [[nodiscard]] Aliases aliases() const override { return {{1, 1}}; }
  Tensors graph(std::span<const Tensor> x) override {
    const Tensor hidden = a(x[0]);
    const Tensor y = c(b(hidden) * hidden);
    return {y, x[1] + operations.insert<Functional::ReduceSum>(y, Shape{0}), x[0]};
  }
};

struct Attend : Module {
  Tensors graph(std::span<const Tensor> x) override {
    const Tensor position = x[1] + x[1];
    return operations.insert_many<CachedAttention>(x[0], x[0], x[0], x[2], position, layer, 0.5);
  }
  std::int64_t layer = 0;
};

/// Two layers on one cache. Its second input is half the position.
struct Cached : Module {
  Child<Attend> first = modules.insert<Attend>("first");
  Child<Attend> second = modules.insert<Attend>("second");

  Cached() {
    name = "cached";
    second->layer = 1;
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {
        {{{kAny, 2, 8}, Float32}, {{}, Int32}, CachedAttention::cache_type(2, 2, 16, 8, Float32)}};
  }
  [[nodiscard]] Aliases aliases() const override { return {{1, 2}}; }
  Tensors graph(std::span<const Tensor> x) override {
    const Tensors earlier = first->graph(x);
    return second->graph(Tensors{earlier[0], x[1], earlier[1]});
  }
};

struct Noise : Module {
  Tensors graph(std::span<const Tensor> x) override {
    const Tensor low = operations.insert<Functional::Const>(Weight{{}, {}, 0.0});
    const Tensor high = operations.insert<Functional::Const>(Weight{{}, {}, 1.0});
    return {operations.insert<Functional::Rng>(low, high, x[0], Shape{kAny},
                                               Functional::Distribution::Uniform)};
  }
};

/// Three draws, of the extent that it is given.
struct Noises : Module {
  Child<Noise> a = modules.insert<Noise>("a");
  Child<Noise> b = modules.insert<Noise>("b");

  Noises() { name = "noises"; }
  [[nodiscard]] std::vector<Tensors> specializations() const override { return {{{{1}, Int32}}}; }
  Tensors graph(std::span<const Tensor> x) override {
    return {a->graph(x)[0], b->graph(x)[0], a->graph(x)[0]};
  }
};

/// Each element's share of its column.
struct Shares : Module {
  Shares() { name = "shares"; }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, kAny, kAny}, Float32}}};
  }
  Tensors graph(std::span<const Tensor> x) override { return {softmax(x[0], 1)}; }
};

}  // namespace

PUBLISH(net, Net{});
PUBLISH(cached, Cached{});
PUBLISH(noises, Noises{});
PUBLISH(shares, Shares{});
