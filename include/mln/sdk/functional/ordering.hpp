#pragma once

#include <cstdint>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

enum class SortDirection { Ascending, Descending };

/// Sorts the first of `tensors` along an axis, and moves the others' elements with it. NaN is the
/// greatest number. Equal elements keep their order, whatever `stable` says.
struct Sort final : Operation {
  using First = std::vector<Tensor>;
  Sort(std::vector<Tensor> tensors, std::int64_t along, bool /*stable*/,
       SortDirection order = SortDirection::Ascending)
      : Operation("Sort", std::move(tensors)), axis(along), direction(order) {}
  std::int64_t axis;
  SortDirection direction;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
