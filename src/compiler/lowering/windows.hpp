#pragma once

// What convolutions and pools share: a window that slides over an image.

#include <mln/sdk/functional/convolution.hpp>

#include "compiler/lowering/operation_state.hpp"

namespace Mln::Compiler {

/// A padded image, and how many places the window has down it and across it.
struct Sliding {
  Mlir::TensorValue image;
  Extents places;
};

/// How many places the window has down the image `x` and across it.
Extents window_places(OperationState& state, const Sdk::Functional::Windowed& operation,
                      const Mlir::TensorValue& x);

/// The members of a kernel's two `WindowAxis`.
Extents window_axes(const Sdk::Functional::Windowed& operation, const Sdk::Shape& stride,
                    const Mlir::TensorValue& x, const Extents& places);

/// `x` with `padding` around it, for a loop nest.
Sliding slide(OperationState& state, const Sdk::Functional::Windowed& operation,
              const Mlir::TensorValue& x, double padding);

/// The last two of `LoopOperand::places` for that image. Two loops from `place` on move the window,
/// and two from `offset` on walk it.
[[nodiscard]] std::string pixel_under(const Sdk::Functional::Windowed& operation, std::size_t place,
                                      std::size_t offset);

/// The first operand, whose channels are checked against the weights.
Mlir::TensorValue convolved_image(OperationState& state, const Sdk::Functional::Conv2D& operation);

}  // namespace Mln::Compiler
