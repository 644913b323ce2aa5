#pragma once

// To C++ a Buffer is bytes. These are for a host that learns of its tensors' types at run time.

#include <optional>

#include <mln/buffer.hpp>
#include <mln/dtype.hpp>

namespace Mln {

/// Known for a graph's result, and for what `with_dtype` returns.
[[nodiscard]] std::optional<DType> dtype_of(const Buffer& buffer);

/// The same bytes and shape, which only a graph input of that dtype then takes. So a call can
/// choose among signatures that differ in nothing else.
[[nodiscard]] Buffer with_dtype(Buffer buffer, DType dtype);

}  // namespace Mln
