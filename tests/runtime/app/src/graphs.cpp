#include <mln/sdk/functional.hpp>
#include <mln/sdk/module.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using Mln::DType;

/// (total, x, n) -> total + n * x, in place.
struct Total : Module {
  Total() { name = "total"; }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({4}, DType::Float32), Tensor({4}, DType::Float32), Tensor({}, DType::Int32)}};
  }
  std::vector<std::pair<std::size_t, std::size_t>> aliases() const override { return {{0, 0}}; }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor times = operations.insert<Convert>(inputs[2], DType::Float32);
    return {operations.insert<Add>(inputs[0], operations.insert<Multiply>(inputs[1], times))};
  }
};

/// Multiplies by the input's rank plus one, which shows the specialization that ran.
struct Scale : Module {
  Scale() { name = "scale"; }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({3}, DType::Float32)},
            {Tensor({Tensor::Dynamic, 2}, DType::Float32)},
            {Tensor({}, DType::Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    if (inputs[0].shape.empty()) return {inputs[0]};
    const Weight factor{.shape = {1}, .value = static_cast<double>(inputs[0].shape.size() + 1)};
    return {operations.insert<Multiply>(inputs[0], operations.insert<Const>(factor))};
  }
};

PUBLISH(total, Total{});
PUBLISH(scale, Scale{});
