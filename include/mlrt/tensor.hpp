#pragma once

#include <cstdint>
#include <vector>

#include <mln/dtype.hpp>
#include <mlrt/buffer.hpp>

namespace M {

/// A Buffer read as a dense, row-major array. Copies share the bytes.
class Tensor {
 public:
  /// Throws Diagnostic E3514 unless `buffer` has exactly the size that `dtype` and `shape` need.
  Tensor(Buffer buffer, Mln::DType dtype, std::vector<std::int64_t> shape);

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  [[nodiscard]] Mln::DType dtype() const { return dtype_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }

 private:
  Buffer buffer_;
  Mln::DType dtype_;
  std::vector<std::int64_t> shape_;
};

}  // namespace M
