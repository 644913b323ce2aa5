#include "compiler/lowering/windows.hpp"

#include "compiler/mlir/conversion.hpp"
#include "compiler/mlir/routine.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;

/// The height for the `axis` 0, and the width for 1.
Index padded_size(OperationState& state, const Windowed& operation, const TensorValue& x,
                  std::size_t axis) {
  return state.index(x.type.extents[2 + axis]) +
         (operation.pads[2 * axis] + operation.pads[2 * axis + 1]);
}

std::int64_t span_of(const Windowed& operation, std::size_t axis) {
  return (operation.window[axis] - 1) * operation.dilation[axis] + 1;
}

}  // namespace

Extents window_places(OperationState& state, const Windowed& operation, const TensorValue& x) {
  Extents places;
  for (std::size_t i = 0; i < 2; ++i) {
    const Index size = padded_size(state, operation, x, i);
    const std::int64_t span = span_of(operation, i);
    state.require_order({span, size}, "the window is larger than the padded image");
    places.push_back(((size - span) / operation.stride[i] + 1).extent());
  }
  return places;
}

Extents window_axes(const Windowed& operation, const Sdk::Shape& stride, const TensorValue& x,
                    const Extents& places) {
  Extents members;
  for (std::size_t i = 0; i < 2; ++i) {
    members.insert(members.end(), {x.type.extents[2 + i], places[i], operation.window[i], stride[i],
                                   operation.dilation[i], operation.pads[2 * i]});
  }
  return members;
}

Sliding slide(OperationState& state, const Windowed& operation, const TensorValue& x,
              double padding) {
  TensorType padded = x.type;
  const Extents places = window_places(state, operation, x);
  for (std::size_t i = 0; i < 2; ++i) {
    padded.extents[2 + i] = padded_size(state, operation, x, i).extent();
  }
  state.require_size(padded.extents);
  Block& block = state.block();
  const TensorValue value = fill(block, {{}, padded.dtype}, number(block, padding, padded.dtype));
  const TensorValue background = writable(block, state.primitives(), value, padded.extents);
  const TensorValue image =
      insert(block, x, background, {0, 0, operation.pads[0], operation.pads[2]});
  // Where the window has one place, IREE takes the image for the window, and refuses a larger one.
  Extents covered = padded.extents;
  bool is_cropped = false;
  for (std::size_t i = 0; i < 2; ++i) {
    if (places[i].is_dynamic() || places[i].size != 1) continue;
    covered[2 + i] = span_of(operation, i);
    is_cropped = true;
  }
  return {is_cropped ? slice(block, image, {0, 0, 0, 0}, covered) : image, places};
}

std::string pixel_under(const Windowed& operation, std::size_t place, std::size_t offset) {
  return list(loop_range(2), [&](std::int64_t i) {
    return message("d{} * {} + d{} * {}", place + i, operation.stride[i], offset + i,
                   operation.dilation[i]);
  });
}

TensorValue convolved_image(OperationState& state, const Conv2D& operation) {
  const TensorValue x = state.summand(0);
  const std::int64_t channels = operation.groups * operation.operands()[1].shape[1];
  return state.require_extents(x, Sdk::spliced(x.type.extents, 1, 1, {channels}),
                               "the weights need another number of channels");
}

}  // namespace Mln::Compiler
