// Checks a Llama's logits on a GPU against the CPU's, and times its decode steps.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <stdexcept>

#include <llama/sizes.hpp>
#include <mln/package.hpp>
#include <mln/runtime/runtime.hpp>

namespace {

// As in `torch_decode.py`. The prompt is long enough for a vendor's product.
constexpr std::int32_t kPrompt = 128;
constexpr std::int32_t kSteps = 128;

constexpr double kLeastCosine = 0.999;
constexpr double kBandwidthTarget = 0.5;
constexpr double kPeerTarget = 2;

using Logits = std::vector<float>;

class Model {
 public:
  Model(const char* artifact, const char* backend) {
    session_.load(artifact, backend);
    session_.asset("llama/sizes").read(std::as_writable_bytes(std::span(&sizes_, 1)));
    logits_.resize(sizes_.vocabulary);
  }

  /// The logits after `count` more tokens, on the host, where a sampler would want them.
  const Logits& advance(std::int32_t count) {
    std::vector<std::int32_t> tokens(count);
    std::iota(tokens.begin(), tokens.end(), position_);
    const std::int32_t last = count - 1;
    const Mln::Buffer input(std::as_bytes(std::span(tokens)));
    const Mln::Buffer start(std::as_bytes(std::span(&position_, 1)));
    const Mln::Buffer wanted(std::as_bytes(std::span(&last, 1)));
    auto cache = session_.state("bench/cache", sizes_.cache_bytes);
    const auto results = session_.invoke("llama.forward", {input, start, cache.data(), wanted});
    results.at(0).read(std::as_writable_bytes(std::span(logits_)));
    position_ += count;
    return logits_;
  }

 private:
  Mln::Runtime runtime_;
  Mln::Runtime::Session session_ = runtime_.session();
  Llama::Sizes sizes_{};
  Logits logits_;
  std::int32_t position_ = 0;
};

double cosine(const Logits& a, const Logits& b) {
  const auto dot = [](const Logits& x, const Logits& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

// Leaves `model` after the prompt and one step.
bool agrees_with_cpu(Model& model, const char* artifact) {
  Model on_cpu(artifact, "local");
  const double prompt = cosine(model.advance(kPrompt), on_cpu.advance(kPrompt));
  const double step = cosine(model.advance(1), on_cpu.advance(1));
  const bool agrees = prompt >= kLeastCosine && step >= kLeastCosine;
  std::printf("cosine with the CPU's logits: %.6f after the prompt, %.6f after a step: %s\n",
              prompt, step, agrees ? "agrees" : "WRONG");
  return agrees;
}

double median_step_seconds(Model& model) {
  std::vector<double> seconds(kSteps);
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    model.advance(1);
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  return seconds[kSteps / 2];
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4 && count != 5) {
    throw std::invalid_argument(
        "usage: bench_gpu_decode <llama.mln> <backend> <bytes a second> [PyTorch's tokens a "
        "second]");
  }
  Model model(arguments[1], arguments[2]);
  if (!agrees_with_cpu(model, arguments[1])) return 1;
  const double rate = 1 / median_step_seconds(model);

  // The embedding is also the output layer, so a step reads every weight once.
  const double bytes =
      Mln::Package::File::open(arguments[1]).contents().graphs.at(0).weights.size();
  const double bandwidth = std::stod(arguments[3]);
  const double share = bytes * rate / bandwidth;
  std::printf("q8 decode: %.1f tokens/s over %.1f MB of weights\n", rate, bytes / 1e6);
  std::printf("bandwidth: %.1f%% of the measured %.1f GB/s, target %.0f%%: %s\n", 100 * share,
              bandwidth / 1e9, 100 * kBandwidthTarget,
              share >= kBandwidthTarget ? "met" : "missed");
  if (count == 4) return 0;
  const double peer = std::stod(arguments[4]);
  std::printf("PyTorch eager at f16: %.2fx its %.1f tokens/s, target %.0fx: %s\n", rate / peer,
              peer, kPeerTarget, rate / peer >= kPeerTarget ? "met" : "missed");
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
