#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>
#include <mln/sdk/nn/linear.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;

/// A kernel primitive, generated code, and a host primitive of each form.
struct Net : Module {
  Child<Nn::Linear> linear = modules.insert<Nn::Linear>("linear", 2, 2, false);

  Net() { name = "net"; }

  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({1, 2}, Mln::DType::Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    const auto call = [&](const char* primitive, const Tensor& input) -> Tensor {
      const std::vector operands{input};
      return operations.insert<Functional::HostPrimitive>(primitive, operands, operands);
    };
    return {call("helper.negate", call("helper.twice", linear(x[0]) + 1.0))};
  }
};

PUBLISH(net, Net{});
