#pragma once

// What the test graphs have in common.

#include <functional>

#include <mln/sdk/functional.hpp>
#include <syn/package.hpp>

namespace Testing {

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using enum Mln::DType;
using Tensors = std::vector<Tensor>;
using Inputs = std::span<const Tensor>;
using Aliases = std::vector<std::pair<std::size_t, std::size_t>>;

constexpr std::int64_t kAny = Tensor::Dynamic;

/// A graph that is one function. `forms` are its specializations.
struct Graph : Module {
  using Body = std::function<Tensors(Operations&, Inputs)>;

  Graph(std::string graph_name, std::vector<Tensors> forms, Body body, Aliases pairs = {})
      : forms_(std::move(forms)), body_(std::move(body)), pairs_(std::move(pairs)) {
    name = std::move(graph_name);
  }
  Tensors graph(Inputs x) override { return body_(operations, x); }
  [[nodiscard]] std::vector<Tensors> specializations() const override { return forms_; }
  [[nodiscard]] Aliases aliases() const override { return pairs_; }

 private:
  std::vector<Tensors> forms_;
  Body body_;
  Aliases pairs_;
};

template <typename... Ops, typename... Args>
Tensors each(Operations& ops, const Args&... operands) {
  return {ops.insert<Ops>(operands...)...};
}

inline void append(Tensors& results, const Tensors& more) {
  results.insert(results.end(), more.begin(), more.end());
}

}  // namespace Testing
