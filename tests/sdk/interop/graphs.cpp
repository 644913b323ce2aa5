// Of these two headers, the later one defines PUBLISH.
#include <mln/sdk/native.hpp>
#include <syn/package.hpp>

#include "doubler.hpp"

using namespace Mln::Sdk;

/// Two inputs, of which the first has no shape that its size could give, and two results.
struct Rows : Module {
  Rows() { name = "rows"; }
  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{{{Tensor::Dynamic, Tensor::Dynamic}, Mln::DType::Float32}, {{}, Mln::DType::Float32}}};
  }
  std::vector<Tensor> graph(std::span<const Tensor> x) override {
    return {operations.insert<Functional::Add>(x[0], x[1]),
            operations.insert<Functional::Negate>(x[1])};
  }
};

PUBLISH(doubler, Doubler{});
PUBLISH(rows, Rows{});
