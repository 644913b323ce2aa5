#include "gpu_kernels/harness.hpp"

namespace M::Kernels {
namespace {

class Images : public GpuTest {
 protected:
  // The last places may hang over the edge, or lie wholly beyond it.
  WindowAxis some_axis() {
    WindowAxis axis{.pixels = between(1, 14),
                    .window = between(1, 4),
                    .stride = between(1, 3),
                    .dilation = between(1, 2),
                    .padding = between(-1, 3)};
    axis.places = axis.pixels / axis.stride + between(1, 2);
    return axis;
  }

  static void append(Call& call, const WindowAxis& axis) {
    call.scalars.insert(call.scalars.end(), {axis.pixels, axis.places, axis.window, axis.stride,
                                             axis.dilation, axis.padding});
  }

  Bytes pixels(std::int64_t count, bool has_nan) {
    Floats values = random(count);
    if (has_nan && count > 0) values[between(0, count - 1)] = NAN;
    return bytes_of(values);
  }
};

TEST_P(Images, ConvolutionTakesAnyWindow) {
  for (int round = 0; round < rounds(40); ++round) {
    const WindowAxis down = some_axis();
    const WindowAxis across = some_axis();
    const std::int64_t images = round == 0 ? 0 : between(1, 3);
    const std::int64_t channels = between(1, 9);
    const std::int64_t outputs = between(1, 80);
    const std::int64_t taps = channels * down.window * across.window;
    const std::int64_t rows = images * down.places * across.places;
    const std::int64_t has_residual = round % 2;
    Call call{"mln_conv2d_f32",
              {pixels(images * channels * down.pixels * across.pixels, round % 5 == 1),
               pack("f32", random(outputs * taps, 0.2F), outputs, taps), noise(outputs),
               noise(outputs), noise(has_residual * rows * outputs), unwritten(rows * outputs)},
              {rows, outputs, channels}};
    append(call, down);
    append(call, across);
    call.scalars.insert(call.scalars.end(),
                        {has_residual, bits_of(round % 3 == 0 ? -INFINITY : 0)});
    expect_reference(call, 1e-5);
  }
}

TEST_P(Images, MaxPoolTakesAnyWindow) {
  for (int round = 0; round < rounds(40); ++round) {
    const WindowAxis down = some_axis();
    const WindowAxis across = some_axis();
    const std::int64_t planes = round % 5;
    Call call{"mln_max_pool2d_f32",
              {pixels(planes * down.pixels * across.pixels, round % 3 == 0),
               Bytes(planes * down.places * across.places * sizeof(float))},
              {planes * down.places}};
    append(call, down);
    append(call, across);
    expect_reference(call, 0);
  }
}

FOR_EACH_GPU(Images);

}  // namespace
}  // namespace M::Kernels
