#include <cstdlib>

#include "mlrt/kernels/gpu/plans.hpp"

namespace M::Kernels::Gpu {
namespace {

bool is_in_reach(const WindowAxis& axis) {
  return fits({axis.places, axis.stride}) && fits({axis.window, axis.dilation}) &&
         fits({axis.places * axis.stride + axis.window * axis.dilation + std::abs(axis.padding)});
}

GpuPlan conv2d(const Conv2DArguments& call) {
  const WindowAxis& down = call.down;
  const WindowAxis& across = call.across;
  const std::int64_t places = down.places * across.places;
  const std::int64_t images = call.rows / places;
  if (!is_in_reach(down) || !is_in_reach(across) || !fits({images, places, call.outputs}) ||
      !fits({images, call.channels, down.pixels, across.pixels}) ||
      !fits({call.channels, down.window, across.window}) ||
      !fits_packed(call.outputs, call.channels * down.window * across.window)) {
    return {.error = kTooLarge};
  }
  if (call.rows % places != 0) return {.error = "the rows are not those of whole images"};
  return plan_groups(blocks_of(call.rows, kTileSize) * blocks_of(call.outputs, kTileSize));
}

GpuPlan max_pool2d(const MaxPool2DArguments& call) {
  if (!is_in_reach(call.down) || !is_in_reach(call.across) ||
      !fits({call.rows, call.across.places}) ||
      !fits({blocks_of(call.rows, call.down.places), call.down.pixels, call.across.pixels})) {
    return {.error = kTooLarge};
  }
  return plan_items(call.rows * call.across.places);
}

}  // namespace

std::vector<Definition> images() {
  return {define<Conv2DArguments, conv2d>("mln_conv2d_f32", {"conv2d"}),
          define<MaxPool2DArguments, max_pool2d>("mln_max_pool2d_f32", {"max_pool2d"})};
}

}  // namespace M::Kernels::Gpu
