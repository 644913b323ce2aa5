#include <utility>

#include <mln/runtime/buffer_dtype.hpp>

#include "runtime/buffer_data.hpp"

namespace Mln {

std::optional<DType> dtype_of(const Buffer& buffer) {
  return data_of(buffer).dtype;
}

Buffer with_dtype(Buffer buffer, DType dtype) {
  const Buffer taken = std::move(buffer);
  BufferData typed = data_of(taken);
  typed.dtype = dtype;
  typed.dtype_binds = true;
  return buffer_from(std::move(typed));
}

}  // namespace Mln
