#pragma once

// A graph whose header is compiled both into the plugin and to Wasm.

#include <mln/sdk/functional.hpp>
#include <mln/sdk/module.hpp>

struct Doubler : Mln::Sdk::Module {
  using Tensors = std::vector<Mln::Sdk::Tensor>;

  Doubler() { name = "doubler"; }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{Mln::Sdk::Tensor::Dynamic}, Mln::DType::Float32}}};
  }
  Tensors graph(std::span<const Mln::Sdk::Tensor> x) override {
    return {operations.insert<Mln::Sdk::Functional::Add>(x[0], x[0])};
  }
};
