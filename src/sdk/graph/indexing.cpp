#include <mln/sdk/functional/indexing.hpp>

#include "sdk/graph/extents.hpp"

namespace Mln::Sdk::Functional {
namespace {

constexpr std::string_view kBadStarts = "it needs one integer scalar start for each axis";

bool are_starts(std::span<const Tensor> starts, const Tensor& x) {
  return starts.size() == x.shape.size() && std::ranges::all_of(starts, is_index_scalar);
}

}  // namespace

std::vector<std::int64_t> Slice::source_axes() const {
  if (operands().size() == 1) return dynamic_axes(limits);
  return source_dims_.size() == limits.size() ? at_axes(source_dims_, dynamic_axes(limits))
                                              : source_dims_;
}

std::vector<Tensor> Slice::infer() const {
  const Tensor& x = operands()[0];
  const Tensor& source = operands().back();
  const std::size_t rank = x.shape.size();
  require(are_amounts(starts, rank, 0) && are_amounts(limits, rank, Tensor::Dynamic) &&
              are_amounts(strides, rank, 1),
          "it needs a start, a limit and a positive stride for each axis, none negative");
  const std::vector<std::int64_t> sources = source_axes();
  require(sources.size() == dynamic_axes(limits).size() &&
              std::ranges::all_of(sources, [&](auto axis) { return has_axis(source, axis); }),
          "each dynamic limit needs an axis of the source");

  Shape shape;
  auto next_source = sources.begin();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const bool is_open = limits[axis] == Tensor::Dynamic;
    const std::int64_t limit = is_open ? source.shape[*next_source++] : limits[axis];
    require(extent_fits(starts[axis], known_extent(limit, x.shape[axis])) &&
                extent_fits(limit, x.shape[axis]),
            "{} to {} is not a range inside it", starts, limits);
    shape.push_back(limit == Tensor::Dynamic
                        ? limit
                        : extent_sum(limit - starts[axis], strides[axis] - 1) / strides[axis]);
  }
  return {tensor_type(shape, x.dtype)};
}

std::vector<Tensor> RealDynamicSlice::infer() const {
  const Tensor& x = operands()[0];
  require(are_index_vectors(std::span(operands()).subspan(1), x.shape.size()),
          "the starts, limits and strides must be vectors of {} integers", x.shape.size());
  require(std::ranges::equal(shape, x.shape, extent_fits), "a block of {} does not fit", shape);
  return {tensor_type(shape, x.dtype)};
}

DynamicSlice::DynamicSlice(const Tensor& x, const std::vector<Tensor>& starts, Shape extents)
    : Operation("DynamicSlice", joined({x}, starts)), sizes(std::move(extents)) {}

std::vector<Tensor> DynamicSlice::infer() const {
  const Tensor& x = operands()[0];
  require(are_starts(std::span(operands()).subspan(1), x), kBadStarts);
  require(std::ranges::equal(sizes, x.shape, extent_fits), "a block of {} does not fit", sizes);
  Shape shape = sizes;
  std::ranges::transform(sizes, x.shape, shape.begin(), known_extent);
  return {tensor_type(shape, x.dtype)};
}

DynamicUpdateSlice::DynamicUpdateSlice(const Tensor& x, const Tensor& update,
                                       const std::vector<Tensor>& starts)
    : Operation("DynamicUpdateSlice", joined({x, update}, starts)) {}

std::vector<Tensor> DynamicUpdateSlice::infer() const {
  const Tensor& x = operands()[0];
  const Tensor& update = operands()[1];
  require(dtypes_agree(x, update), "the dtypes differ; insert a Convert");
  require(are_starts(std::span(operands()).subspan(2), x), kBadStarts);
  require(std::ranges::equal(update.shape, x.shape, extent_fits), "the update does not fit");
  return {tensor_type(x.shape, common_dtype(x, update))};
}

std::vector<Tensor> Gather::infer() const {
  const Tensor& table = operands()[0];
  const Tensor& indices = operands()[1];
  require(has_axis(table, axis), "the table has no axis {}", axis);
  require(table.shape[axis] != 0, "the table is empty");
  require(holds_indices(indices), "the indices must be integers");
  return {tensor_type(spliced(table.shape, axis, axis, indices.shape), table.dtype)};
}

std::vector<Tensor> Scatter::infer() const {
  const Tensor& x = operands()[0];
  const Tensor& indices = operands()[1];
  const Tensor& updates = operands()[2];
  require(dtypes_agree(x, updates), "the dtypes differ; insert a Convert");
  require(holds_indices(indices), "the indices must be integers");
  require(index_vector_axis >= 0 && index_vector_axis <= std::ssize(indices.shape),
          "the index vectors cannot lie along axis {}", index_vector_axis);
  const Axes index_axes = other_axes(indices.shape.size(), {index_vector_axis});
  const std::int64_t vector_size =
      has_axis(indices, index_vector_axis) ? indices.shape[index_vector_axis] : 1;
  require(std::ssize(to_operand) == vector_size,
          "`to_operand` needs an axis for each element of an index vector");

  const Axes unwindowed = joined(inserted_window, input_batching);
  require(has_distinct_axes(x, unwindowed) &&
              has_distinct_axes(x, joined(to_operand, input_batching)) &&
              has_distinct_axes(updates, update_window) &&
              has_distinct_axes(indices, indices_batching) &&
              std::ranges::count(indices_batching, index_vector_axis) == 0,
          "an axis is repeated or out of range");
  require(std::ranges::is_sorted(update_window), "`update_window` must be in rising order");
  require(shapes_agree(at_axes(x.shape, input_batching), at_axes(indices.shape, indices_batching)),
          "the batch extents differ");
  require(std::ranges::equal(at_axes(updates.shape, update_window),
                             at_axes(x.shape, other_axes(x.shape.size(), unwindowed)), extent_fits),
          "the window of the updates does not fit the other axes of the operand");
  require(shapes_agree(at_axes(updates.shape, other_axes(updates.shape.size(), update_window)),
                       at_axes(indices.shape, index_axes)),
          "the updates need one window for each index vector");
  return {tensor_type(x.shape, common_dtype(x, updates))};
}

std::vector<Tensor> GetDimensionSize::infer() const {
  require(has_axis(operands()[0], axis), "there is no axis {}", axis);
  require(operands()[0].shape[axis] <= INT32_MAX, "the extent does not fit an i32");
  return {Tensor({}, DType::Int32)};
}

std::vector<Tensor> SetDimensionSize::infer() const {
  const Tensor& x = operands()[0];
  require(has_axis(x, axis), "there is no axis {}", axis);
  require(is_index_scalar(operands()[1]), "the size must be an integer scalar");
  return {tensor_type(spliced(x.shape, axis, axis, {Tensor::Dynamic}), x.dtype)};
}

}  // namespace Mln::Sdk::Functional
