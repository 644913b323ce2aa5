// Copies an artifact, with seeded random weights in place of its `q8` ones.

#include <cstring>
#include <iostream>
#include <random>

#include <mln/package.hpp>

#include "base/half.hpp"
#include "mlrt/kernels/layout.hpp"

namespace {

using M::Kernels::Q8Block;

// The weights then deviate by about 0.02, as when a model starts its training.
constexpr float kScale = 0.02F / 74;

void randomize(std::span<std::uint8_t> panels, std::mt19937_64& generator) {
  Q8Block block;
  for (std::size_t at = 0; at < panels.size(); at += sizeof block) {
    std::uint64_t codes[sizeof block.values / sizeof(std::uint64_t)];
    for (std::uint64_t& eight : codes) eight = generator();
    std::memcpy(block.values, codes, sizeof codes);
    // Either sign, so that the codes' mean of -0.5 does not make all logits alike.
    for (auto& scale : block.scales) scale = Mln::float_to_f16(generator() % 2 ? kScale : -kScale);
    std::memcpy(&panels[at], &block, sizeof block);
  }
}

Mln::Package::Payload weights_for(const Mln::Package::Graph& graph) {
  std::vector<std::uint8_t> weights(graph.weights.bytes().begin(), graph.weights.bytes().end());
  std::mt19937_64 generator;
  for (const Mln::Package::Parameter& each : graph.parameters) {
    if (each.codec == "q8" && each.storage == "panels") {
      randomize(std::span(weights).subspan(each.offset, each.bytes), generator);
    }
  }
  return Mln::Package::Payload::copy(weights);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: bench_gpu_weights <blank.mln> <new.mln>");
  const auto blank = Mln::Package::File::open(arguments[1]);
  const Mln::Package::Contents& contents = blank.contents();
  Mln::Package::Builder builder(contents.name, contents.version);
  for (Mln::Package::Graph graph : contents.graphs) {
    graph.weights = weights_for(graph);
    builder.add_graph(std::move(graph));
  }
  for (const auto& [name, asset] : contents.assets) builder.add_asset(name, asset);
  builder.write(arguments[2]);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
