#pragma once

// Operations that pick or replace some of a tensor's elements.

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// On each axis, the elements from `from` up to but not including `to`, in steps of `step`.
///
/// A `Dynamic` limit is the end of the axis, or with `limit_source` that tensor's extent at
/// `source_dims`, which has an entry for each axis or one for each dynamic limit.
struct Slice final : Operation {
  Slice(const Tensor& x, Shape from, Shape to, Shape step)
      : Operation("Slice", {x}),
        starts(std::move(from)),
        limits(std::move(to)),
        strides(std::move(step)) {}
  Slice(const Tensor& x, Shape from, Shape to, Shape step, const Tensor& limit_source,
        std::vector<std::int64_t> source_dims)
      : Operation("Slice", {x, limit_source}),
        starts(std::move(from)),
        limits(std::move(to)),
        strides(std::move(step)),
        source_dims_(std::move(source_dims)) {}
  Shape starts;
  Shape limits;
  Shape strides;

  /// For each dynamic limit, the axis of the last operand that supplies it.
  [[nodiscard]] std::vector<std::int64_t> source_axes() const;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;

  std::vector<std::int64_t> source_dims_;
};

/// `Slice` by three integer vectors. `out` gives the result's static extents. A range outside `x`
/// fails the call.
struct RealDynamicSlice final : Operation {
  RealDynamicSlice(const Tensor& x, const Tensor& starts, const Tensor& limits,
                   const Tensor& strides, Shape out)
      : Operation("RealDynamicSlice", {x, starts, limits, strides}), shape(std::move(out)) {}
  Shape shape;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The block of shape `extents` at the integer scalars `starts`, which are clamped so that it fits.
/// A `Dynamic` extent is the whole axis.
struct DynamicSlice final : Operation {
  DynamicSlice(const Tensor& x, const std::vector<Tensor>& starts, Shape extents);
  Shape sizes;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// A copy of `x` with `update` at the integer scalars `starts`, which are clamped so that it fits.
struct DynamicUpdateSlice final : Operation {
  DynamicUpdateSlice(const Tensor& x, const Tensor& update, const std::vector<Tensor>& starts);

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// Picks along `along`, whose place the shape of `indices` takes. Indices are clamped to the table.
struct Gather final : Operation {
  Gather(const Tensor& table, const Tensor& indices, std::int64_t along)
      : Operation("Gather", {table, indices}), axis(along) {}
  std::int64_t axis;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

enum class ScatterUpdate { Replace, Add, Multiply, Maximum, Minimum };

/// A copy of `x` with each element of `updates` combined into the place that `indices` gives it.
///
/// An element whose place is outside `x` is dropped. The others are applied in row-major order, so
/// the result is the same whatever is promised by `sorted` and `unique`.
struct Scatter final : Operation {
  using Axes = std::vector<std::int64_t>;

  Scatter(const Tensor& x, const Tensor& indices, const Tensor& updates, Axes update_window_dims,
          Axes inserted_window_dims, Axes input_batching_dims, Axes indices_batching_dims,
          Axes to_operand_dims, std::int64_t index_vector_dim, bool /*sorted*/, bool /*unique*/,
          ScatterUpdate combination)
      : Operation("Scatter", {x, indices, updates}),
        update_window(std::move(update_window_dims)),
        inserted_window(std::move(inserted_window_dims)),
        input_batching(std::move(input_batching_dims)),
        indices_batching(std::move(indices_batching_dims)),
        to_operand(std::move(to_operand_dims)),
        index_vector_axis(index_vector_dim),
        update(combination) {}
  Axes update_window;
  Axes inserted_window;
  Axes input_batching;
  Axes indices_batching;
  Axes to_operand;
  std::int64_t index_vector_axis;
  ScatterUpdate update;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// One extent of `x`, as an `Int32` scalar.
struct GetDimensionSize final : Operation {
  GetDimensionSize(const Tensor& x, std::int64_t along)
      : Operation("GetDimensionSize", {x}), axis(along) {}
  std::int64_t axis;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// The first `size` elements along one axis, which becomes dynamic. `size` is an integer scalar;
/// one above the extent fails the call.
struct SetDimensionSize final : Operation {
  SetDimensionSize(const Tensor& x, const Tensor& size, std::int64_t along)
      : Operation("SetDimensionSize", {x, size}), axis(along) {}
  std::int64_t axis;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
