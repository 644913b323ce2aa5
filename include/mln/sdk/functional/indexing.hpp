#pragma once

// Operations that pick or rearrange elements.

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// The same elements in the shape `out`, which may have one dynamic extent.
struct Reshape final : Operation {
  Reshape(const Tensor& x, Shape out) : Operation("Reshape", {x}), shape(std::move(out)) {}
  Shape shape;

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

/// The block of shape `extents` at the `Int32` scalars `starts`, which are clamped so that it fits.
struct DynamicSlice final : Operation {
  DynamicSlice(const Tensor& x, const std::vector<Tensor>& starts, Shape extents);
  Shape sizes;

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

}  // namespace Mln::Sdk::Functional
