#include <mln/sdk/functional.hpp>
#include <mln/sdk/nn/linear.hpp>
#include <mln/sdk/nn/silu.hpp>

namespace Mln::Sdk::Nn {

Linear::Linear(Weight weight, Weight bias) {
  parameters.insert("weight", std::move(weight));
  const bool has_bias = !bias.name.empty() || !bias.shape.empty() || bias.value;
  if (has_bias) parameters.insert("bias", std::move(bias));
}

Tensor Linear::forward(const Tensor& x) {
  const Tensor weight = parameters.at("weight");
  Shape shape = x.shape;
  // DotGeneral refuses the ranks that have no such extents.
  if (!shape.empty() && !weight.shape.empty()) shape.back() = weight.shape.front();
  Tensor product = operations.insert<Functional::DotGeneral>(
      x, weight, Shape{}, Shape{}, Shape{std::ssize(x.shape) - 1}, Shape{1}, shape);
  if (!parameters.contains("bias")) return product;
  return operations.insert<Functional::Add>(product, parameters.at("bias"));
}

Tensor SiLU::forward(const Tensor& x) {
  return operations.insert<Functional::Multiply>(x, operations.insert<Functional::Logistic>(x));
}

}  // namespace Mln::Sdk::Nn
