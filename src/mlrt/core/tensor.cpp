#include <mlrt/tensor.hpp>

#include <utility>

#include <mln/error.hpp>

#include "base/checked.hpp"

namespace M {
namespace {

constexpr Mln::Error kWrongSize{3514, "{} bytes are not a tensor of type {} and shape {}"};

}  // namespace

Tensor::Tensor(Buffer buffer, Mln::DType dtype, std::vector<std::int64_t> shape)
    : buffer_(std::move(buffer)), dtype_(dtype), shape_(std::move(shape)) {
  if (Mln::byte_size(shape_, dtype_) != buffer_.size()) {
    Mln::raise(kWrongSize, buffer_.size(), dtype_, shape_);
  }
}

}  // namespace M
