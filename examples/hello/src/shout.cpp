// Graph: turns a to z into capitals, in all bytes of a text at once. This code runs during the
// build, where it records the operations; only those are shipped.

#include <span>
#include <vector>

#include <mln/sdk/math.hpp>
#include <mln/sdk/module.hpp>
#include <syn/package.hpp>

using namespace Mln::Sdk;
using Mln::DType;

struct Shout : Module {
  Shout() { name = "shout"; }

  // One input: any number of bytes.
  std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({Tensor::Dynamic}, DType::UInt8)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor& text = inputs[0];
    return {where((text >= 'a') & (text <= 'z'), text - ('a' - 'A'), text)};
  }
};

PUBLISH(shout, Shout{});
