#include <mln/sdk/math.hpp>
#include <mln/sdk/nn.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;

struct Driven : Module {
  Child<Nn::RMSNorm> norm = modules.insert<Nn::RMSNorm>("norm", 64);

  Driven() { name = "driven"; }
  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({3, 64}, Mln::DType::Float32)}};
  }
  std::vector<Tensor> graph(std::span<const Tensor> x) override { return {norm(x[0])}; }
};

struct Split : Module {
  Child<Nn::Linear> product = modules.insert<Nn::Linear>("product", Weight{"matrix", {24, 64}});

  Split() { name = "split"; }
  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({3, 64}, Mln::DType::Float32)}};
  }
  std::vector<Tensor> graph(std::span<const Tensor> x) override { return {product(abs(x[0]))}; }
};

PUBLISH(driven, Driven{});
PUBLISH(split, Split{});
