#include "mlrt/kernels/dispatch/calls.hpp"
#include "mlrt/kernels/pooling.hpp"

namespace M::Kernels::Dispatch {
namespace {

// With fewer channels or squares, the transforms would cost more than they save.
bool suits_winograd(const Conv2DArguments& call) {
  const auto is_dense = [](const WindowAxis& axis) {
    return axis.window == 3 && axis.stride == 1 && axis.dilation == 1 && axis.places >= 5;
  };
  return is_dense(call.down) && is_dense(call.across) && call.channels >= 16;
}

// How an image's squares are cut into rectangles.
class Rectangles {
 public:
  explicit Rectangles(const Conv2DArguments& call)
      : height_(call.down.places),
        width_(call.across.places),
        across_(blocks_of(width_, kWinogradSquares)),
        down_(blocks_of(blocks_of(height_, 2),
                        kWinogradSquares / blocks_of(blocks_of(width_, 2), across_))) {}

  [[nodiscard]] std::int64_t count() const { return down_ * across_; }

  [[nodiscard]] Rectangle operator[](std::int64_t index) const {
    const Range rows = share(blocks_of(height_, 2), {index / across_, down_});
    const Range columns = share(blocks_of(width_, 2), {index % across_, across_});
    return {2 * rows.begin, 2 * columns.begin, std::min(2 * rows.end, height_) - 2 * rows.begin,
            std::min(2 * columns.end, width_) - 2 * columns.begin};
  }

 private:
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t across_;
  std::int64_t down_;
};

ConvolutionJob job_for(const Conv2DArguments& call, std::int64_t image, Range places, Range outputs,
                       void* scratch) {
  const std::int64_t taps = call.channels * call.down.window * call.across.window;
  const std::int64_t at =
      (image * call.outputs + outputs.begin) * call.down.places * call.across.places + places.begin;
  return {.image = call.input.as<float>() +
                   image * call.channels * call.down.pixels * call.across.pixels,
          .weights = call.weights.as<float>() + outputs.begin * taps,
          .scale = call.scale.as<float>() + outputs.begin,
          .shift = call.shift.as<float>() + outputs.begin,
          .residual = call.has_residual != 0 ? call.residual.as<float>() + at : nullptr,
          .output = call.output.as<float>() + at,
          .first_place = places.begin,
          .places = places.end - places.begin,
          .outputs = outputs.end - outputs.begin,
          .channels = call.channels,
          .down = call.down,
          .across = call.across,
          .floor = low_float(call.floor_bits),
          .scratch = scratch};
}

// A piece is one panel over one band of places. A tile's pieces of one band make one job, so that
// they share the work of finding its pixels.
Refusal conv2d(const Conv2DArguments& call, const KernelContext& context) {
  const MatMulKernels& set = *kernels(context).matmul;
  const bool is_winograd = set.convolve_squares != nullptr && suits_winograd(call);
  const Rectangles rectangles(call);
  const std::int64_t places = call.down.places * call.across.places;
  const std::int64_t bands =
      is_winograd ? rectangles.count() : blocks_of(places, kConvolutionPlaces);
  const std::int64_t panels = blocks_of(call.outputs, kPanelRows);
  for (auto [piece, end] = share(call.rows / places * bands * panels, call.tile); piece < end;) {
    const std::int64_t image = piece / panels / bands;
    const std::int64_t band = piece / panels % bands;
    const std::int64_t pieces = std::min(end - piece, panels - piece % panels);
    const std::int64_t output = piece % panels * kPanelRows;
    const Range outputs{output, std::min(output + pieces * kPanelRows, call.outputs)};
    if (is_winograd) {
      set.convolve_squares(job_for(call, image, {0, places}, outputs, context.scratch),
                           rectangles[band]);
    } else {
      const Range strips = share(blocks_of(places, kConvolutionStrip), {band, bands});
      const Range own{strips.begin * kConvolutionStrip,
                      std::min(strips.end * kConvolutionStrip, places)};
      set.convolve(job_for(call, image, own, outputs, context.scratch));
    }
    piece += pieces;
  }
  return nullptr;
}

Refusal max_pool2d(const MaxPool2DArguments& call, const KernelContext& /*context*/) {
  const std::int64_t plane = call.down.pixels * call.across.pixels;
  for (auto [row, end] = share(call.rows, call.tile); row < end; ++row) {
    max_pool_row(call.input.as<float>() + row / call.down.places * plane, call.down, call.across,
                 row % call.down.places, call.output.as<float>() + row * call.across.places);
  }
  return nullptr;
}

}  // namespace

std::vector<KernelPrimitive> images() {
  return {
      {"mln_conv2d_f32", entry<Conv2DArguments, conv2d>},
      {"mln_max_pool2d_f32", entry<MaxPool2DArguments, max_pool2d>},
  };
}

}  // namespace M::Kernels::Dispatch
