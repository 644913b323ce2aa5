#pragma once

#include <cstdint>
#include <vector>

#include <mln/dtype.hpp>
#include <mlrt/buffer.hpp>

namespace M {

template <typename T>
class AsyncValue;

/// A Buffer read as a dense, row-major array. Copies and views share the bytes and keep them alive,
/// so a task that captures one by value may outlive all the others.
class Tensor {
 public:
  /// Throws Diagnostic E3514 unless `buffer` has exactly the size that `dtype` and `shape` need.
  Tensor(Buffer buffer, Mln::DType dtype, std::vector<std::int64_t> shape);

  [[nodiscard]] const Buffer& buffer() const { return buffer_; }
  [[nodiscard]] Mln::DType dtype() const { return dtype_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }

  // Views, which copy nothing. Each throws Diagnostic E3515 if the tensor has no such view.

  /// The rows `[begin, end)` of the first axis. With a 4-bit dtype, they must start and end at a
  /// whole byte or at the tensor's end.
  [[nodiscard]] Tensor slice(std::int64_t begin, std::int64_t end) const;
  /// One row, without the first axis.
  [[nodiscard]] Tensor row(std::int64_t index) const;
  /// The same elements in another shape.
  [[nodiscard]] Tensor reshape(std::vector<std::int64_t> shape) const;

  /// Keeps the bytes alive until `work` has a result or an error, for work that was given only a
  /// pointer to them.
  template <typename T>
  void keep_alive_until(const AsyncValue<T>& work) const {
    static_cast<void>(work.then([bytes = buffer_](const T&) { return bytes.size(); }));
  }

 private:
  Buffer buffer_;
  Mln::DType dtype_;
  std::vector<std::int64_t> shape_;
};

}  // namespace M
