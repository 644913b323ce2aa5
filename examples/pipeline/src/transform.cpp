#include <cmath>
#include <numbers>

#include <mln/sdk/math.hpp>
#include <syn/package.hpp>

#include "sizes.h"

using namespace Mln::Sdk;
using enum Mln::DType;

/// Windows of samples, `[columns, ?, kWindow]`, to each column's mean power at each frequency.
struct Spectrum : Module {
  Spectrum() { name = "spectrum"; }

  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({kColumnsInCall, Tensor::Dynamic, kWindow}, Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor real = matmul(inputs[0], waves(0));
    const Tensor imaginary = matmul(inputs[0], waves(std::numbers::pi / 2));
    return {mean(square(real) + square(imaginary), {1})};
  }

  /// A column for each frequency: a cosine under a Hann window. This runs once, during the build.
  static Tensor waves(double phase) {
    std::vector<double> table;
    for (int sample = 0; sample < kWindow; ++sample) {
      const double angle = 2 * std::numbers::pi * sample / int{kWindow};
      for (int bin = 0; bin < kBins; ++bin) {
        table.push_back((1 - std::cos(angle)) / 2 * std::cos(angle * bin + phase));
      }
    }
    return constant(std::move(table), {kWindow, kBins}, Float32);
  }
};

/// Power, `[kWidth, kBins]`, to the rows of a picture: 255 at the peak, and 0 `kDecibels` below it.
struct Shades : Module {
  Shades() { name = "shades"; }

  [[nodiscard]] std::vector<std::vector<Tensor>> specializations() const override {
    return {{Tensor({kWidth, kBins}, Float32)}};
  }

  std::vector<Tensor> graph(std::span<const Tensor> inputs) override {
    const Tensor& power = inputs[0];
    const double tiny = 1e-30;  // Silence has neither a peak nor a logarithm.
    const Tensor share = maximum(power / maximum(max(power), tiny), tiny);
    const Tensor decibels = log(share) * (10 / std::numbers::ln10);
    const Tensor shade = maximum(round(255 + decibels * (255.0 / int{kDecibels})), 0);
    return {flip(transpose(cast(shade, UInt8)), 0)};
  }
};

PUBLISH(spectrum, Spectrum{});
PUBLISH(shades, Shades{});
