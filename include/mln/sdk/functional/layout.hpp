#pragma once

// Operations that put all the elements of a tensor into another shape.

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// The same elements in the shape `out`. One dynamic extent takes what is left over. Several are
/// those of `x`, in order.
struct Reshape final : Operation {
  Reshape(const Tensor& x, Shape out) : Operation("Reshape", {x}), shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// `Reshape` to the extents in the integer vector `dims`, of which `out` gives the static ones.
struct DynamicReshape final : Operation {
  DynamicReshape(const Tensor& x, const Tensor& dims, Shape out)
      : Operation("DynamicReshape", {x, dims}), shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Merges the axes from `first_axis` to `last_axis`, both included.
struct Flatten final : Operation {
  Flatten(const Tensor& x, std::int64_t first_axis, std::int64_t last_axis)
      : Operation("Flatten", {x}), first(first_axis), last(last_axis) {}
  std::int64_t first;
  std::int64_t last;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Splits one axis into `extents`, of which one may be `Dynamic` and takes what is left over.
struct Unflatten final : Operation {
  Unflatten(const Tensor& x, std::int64_t along, Shape extents)
      : Operation("Unflatten", {x}), axis(along), sizes(std::move(extents)) {}
  std::int64_t axis;
  Shape sizes;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Axis `i` of the result is axis `order[i]` of `x`.
struct Transpose final : Operation {
  Transpose(const Tensor& x, std::vector<std::int64_t> order)
      : Operation("Transpose", {x}), permutation(std::move(order)) {}
  std::vector<std::int64_t> permutation;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct Reverse final : Operation {
  Reverse(const Tensor& x, std::vector<std::int64_t> reversed)
      : Operation("Reverse", {x}), axes(std::move(reversed)) {}
  std::vector<std::int64_t> axes;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct Concatenate final : Operation {
  Concatenate(const Tensor& a, const Tensor& b, std::int64_t along)
      : Operation("Concatenate", {a, b}), axis(along) {}
  std::int64_t axis;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Repeats `x` to the shape `out`. Axis `i` of `x` becomes axis `dims[i]`, and has that extent
/// or 1.
///
/// A dynamic extent of `out` is that of `x`, or with `shape_source` that of the source's same axis.
/// A source of another rank gives its dynamic extents in order.
struct Broadcast final : Operation {
  Broadcast(const Tensor& x, Shape out, std::vector<std::int64_t> dims)
      : Operation("Broadcast", {x}), shape(std::move(out)), axes(std::move(dims)) {}
  Broadcast(const Tensor& x, Shape out, std::vector<std::int64_t> dims, const Tensor& shape_source)
      : Operation("Broadcast", {x, shape_source}), shape(std::move(out)), axes(std::move(dims)) {}
  Shape shape;
  std::vector<std::int64_t> axes;

  /// For each dynamic extent of `shape`, the axis of the last operand that supplies it.
  [[nodiscard]] std::vector<std::int64_t> source_axes() const;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// `Broadcast` to the extents in the integer vector `dims`, of which `out` gives the static ones.
struct DynamicBroadcast final : Operation {
  DynamicBroadcast(const Tensor& x, const Tensor& dims, Shape out,
                   std::vector<std::int64_t> mapping)
      : Operation("DynamicBroadcast", {x, dims}), shape(std::move(out)), axes(std::move(mapping)) {}
  Shape shape;
  std::vector<std::int64_t> axes;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Repeats `x` to the shape that it has in common with `other` by NumPy's rules. A dynamic extent
/// repeats too, in a call where it is 1. The elements of `other` are not read.
struct Expand final : Operation {
  Expand(const Tensor& x, const Tensor& other) : Operation("Expand", {x, other}) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Puts the scalar `value` before, after and between the elements of each axis. A negative amount
/// before or after removes elements.
struct Pad final : Operation {
  Pad(const Tensor& x, const Tensor& value, Shape before, Shape after, Shape between)
      : Operation("Pad", {x, value}),
        low(std::move(before)),
        high(std::move(after)),
        interior(std::move(between)) {}
  Shape low;
  Shape high;
  Shape interior;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// `Pad` by the amounts in three integer vectors. `out` gives the result's static extents.
struct DynamicPad final : Operation {
  DynamicPad(const Tensor& x, const Tensor& value, const Tensor& low, const Tensor& high,
             const Tensor& interior, Shape out)
      : Operation("DynamicPad", {x, value, low, high, interior}), shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
