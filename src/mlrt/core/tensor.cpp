#include <mlrt/tensor.hpp>

#include <utility>

#include <mln/error.hpp>

#include "base/checked.hpp"

namespace M {
namespace {

constexpr Mln::Error kWrongSize{3514, "{} bytes are not a tensor of type {} and shape {}"};
constexpr Mln::Error kNoSuchRows{3515, "a tensor of shape {} has no rows [{}, {})"};
constexpr Mln::Error kNoSuchRow{3515, "a tensor of shape {} has no row {}"};
constexpr Mln::Error kSplitByte{
    3515, "the rows [{}, {}) of a tensor of type {} and shape {} share a byte with another row"};
constexpr Mln::Error kCannotReshape{3515, "cannot reshape a tensor of shape {} to {}"};

}  // namespace

Tensor::Tensor(Buffer buffer, Mln::DType dtype, std::vector<std::int64_t> shape)
    : buffer_(std::move(buffer)), dtype_(dtype), shape_(std::move(shape)) {
  if (Mln::byte_size(shape_, dtype_) != buffer_.size()) {
    Mln::raise(kWrongSize, buffer_.size(), dtype_, shape_);
  }
}

Tensor Tensor::slice(std::int64_t begin, std::int64_t end) const {
  if (shape_.empty() || begin < 0 || begin > end || end > shape_.front()) {
    Mln::raise(kNoSuchRows, shape_, begin, end);
  }
  std::vector<std::int64_t> shape = shape_;
  const auto bits_of = [&](std::int64_t rows) {
    shape.front() = rows;
    return Mln::element_count(shape).value_or(0) * Mln::bit_width(dtype_);
  };
  const std::uint64_t start = bits_of(begin);
  const std::uint64_t length = bits_of(end - begin);
  const bool ends_in_a_byte = length % 8 != 0 && end != shape_.front();
  if (length != 0 && (start % 8 != 0 || ends_in_a_byte)) {
    Mln::raise(kSplitByte, begin, end, dtype_, shape_);
  }
  return {buffer_.slice(start / 8, Mln::ceil_div(length, 8)), dtype_, std::move(shape)};
}

Tensor Tensor::row(std::int64_t index) const {
  if (shape_.empty() || index < 0 || index >= shape_.front()) Mln::raise(kNoSuchRow, shape_, index);
  return slice(index, index + 1).reshape({shape_.begin() + 1, shape_.end()});
}

Tensor Tensor::reshape(std::vector<std::int64_t> shape) const {
  if (Mln::element_count(shape) != Mln::element_count(shape_)) {
    Mln::raise(kCannotReshape, shape_, shape);
  }
  return {buffer_, dtype_, std::move(shape)};
}

}  // namespace M
