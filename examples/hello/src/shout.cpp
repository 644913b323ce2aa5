// Graph: turns a to z into capitals, in all bytes of a text at once. This code runs during the
// build, where it records the operations; only those are shipped.

#include <span>
#include <vector>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/module.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using Mln::DType;

struct Shout : Module {
  Shout() { name = "shout"; }

  // One input: any number of bytes.
  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({Tensor::Dynamic}, DType::UInt8)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor text = operations.insert<Convert>(inputs[0], DType::Float32);
    const Tensor is_small = operations.insert<Subtract>(above(text, 'a' - 1), above(text, 'z'));
    const Tensor shift = operations.insert<Multiply>(is_small, constant('a' - 'A'));
    return {operations.insert<Convert>(operations.insert<Subtract>(text, shift), DType::UInt8)};
  }

  // 1 where the whole number `x` is above `limit`, and 0 elsewhere.
  Tensor above(const Tensor& x, double limit) {
    const Tensor excess = operations.insert<Subtract>(x, constant(limit));
    return operations.insert<Minimum>(operations.insert<Maximum>(excess, constant(0)), constant(1));
  }

  // A weight with a value needs no checkpoint.
  Tensor constant(double value) {
    return operations.insert<Const>(Weight{.shape = {1}, .value = value});
  }
};

PUBLISH(shout, Shout{});
