#pragma once

// What the codecs share in the graph. Every tensor here is [rows, groups of a row, ...], and a
// `tail` is the shape after those two axes.

#include <string>

#include <mln/sdk/functional.hpp>

#include "encoding.hpp"

namespace Quantizations {

class Decoding {
 public:
  using DType = Mln::DType;
  using Shape = Mln::Sdk::Shape;
  using Tensor = Mln::Sdk::Tensor;
  using Const = Mln::Sdk::Functional::Const;

  Decoding(Mln::Sdk::Operations& operations, const Mln::Sdk::Weight& weight,
           std::int64_t group_size)
      : operations_(operations),
        weight_(weight),
        rows_(weight.shape.front()),
        groups_(groups_in_row(weight, group_size)),
        group_size_(group_size) {}

  Tensor component(const std::string& suffix, const Shape& tail, DType dtype) {
    return operations_.insert<Const>(Mln::Sdk::Weight{weight_.name + suffix, shape(tail)}, false,
                                     dtype);
  }

  template <typename Op>
  Tensor apply(const Tensor& a, const Tensor& b) {
    return operations_.insert<Op>(a, b);
  }

  template <typename Op>
  Tensor apply(const Tensor& a, double b) {
    return apply<Op>(a, operations_.insert<Const>(Mln::Sdk::Weight{{}, {}, b}, false, a.dtype));
  }

  Tensor convert(const Tensor& x, DType dtype = DType::Float32) {
    return operations_.insert<Mln::Sdk::Functional::Convert>(x, dtype);
  }

  Tensor reshape(const Tensor& x, const Shape& tail) {
    return operations_.insert<Mln::Sdk::Functional::Reshape>(x, shape(tail));
  }

  /// `count` elements of the last axis, from `first` on.
  Tensor slice(const Tensor& x, std::int64_t first, std::int64_t count) {
    Shape starts(x.shape.size(), 0);
    Shape limits = x.shape;
    starts.back() = first;
    limits.back() = first + count;
    return operations_.insert<Mln::Sdk::Functional::Slice>(x, starts, limits,
                                                           Shape(starts.size(), 1));
  }

  /// Joins two tensors along the last axis.
  Tensor join(const Tensor& a, const Tensor& b) {
    return operations_.insert<Mln::Sdk::Functional::Concatenate>(a, b, std::ssize(a.shape) - 1);
  }

  /// The inverse of `pack`: the codes of each group's `bytes`, in order.
  Tensor unpack(const Tensor& bytes, std::int64_t bits, std::int64_t run) {
    using namespace Mln::Sdk::Functional;
    const std::int64_t runs = bytes.shape.back() / run;
    const Shape spread = shape({runs, 8 / bits, run});
    const Tensor repeated =
        operations_.insert<Broadcast>(reshape(bytes, {runs, run}), spread, Shape{0, 1, 2, 4});
    const Tensor field = operations_.insert<Iota>(Shape{8 / bits, 1}, 0, DType::UInt8);
    const Tensor shifted = apply<ShiftRightLogical>(repeated, apply<Multiply>(field, bits));
    return reshape(apply<BitwiseAnd>(shifted, (1 << bits) - 1), {bytes.shape.back() * 8 / bits});
  }

  /// The weight, from the `values` of all its groups.
  Tensor finish(const Tensor& values, DType dtype) {
    using Mln::Sdk::Functional::Reshape;
    Tensor matrix = operations_.insert<Reshape>(values, Shape{rows_, groups_ * group_size_});
    if (matrix.shape.back() != row_length(weight_)) matrix = slice(matrix, 0, row_length(weight_));
    return convert(operations_.insert<Reshape>(matrix, weight_.shape), dtype);
  }

 private:
  [[nodiscard]] Shape shape(const Shape& tail) const {
    Shape whole{rows_, groups_};
    for (const std::int64_t extent : tail) whole.push_back(extent);
    return whole;
  }

  Mln::Sdk::Operations& operations_;
  const Mln::Sdk::Weight& weight_;
  std::int64_t rows_;
  std::int64_t groups_;
  std::int64_t group_size_;
};

}  // namespace Quantizations
