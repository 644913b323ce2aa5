#include "compiler/mlir/slices.hpp"

namespace Mln::Compiler::Mlir {
namespace {

/// The offsets, sizes and strides of a slice.
std::string region(Block& block, const Indices& starts, const TensorType& part) {
  return message("[{}] [{}] [{}]", list(starts, [](const Index& start) { return start.string(); }),
                 list(part.extents, [&](const Extent& e) { return Index(block, e).string(); }),
                 list(starts, [](const Index&) { return "1"; }));
}

}  // namespace

TensorValue slice(Block& block, const TensorValue& x, const Indices& starts, Extents extents) {
  if (extents == x.type.extents) return x;
  const TensorType type{std::move(extents), x.type.dtype};
  if (type.is_empty() || x.type.is_empty()) return uninitialized(block, type);
  return {block.emit(type.string(), "tensor.extract_slice {}{} : {} to {}", x.ssa,
                     region(block, starts, type), x.type, type),
          type};
}

TensorValue insert(Block& block, const TensorValue& part, const TensorValue& whole,
                   const Indices& starts) {
  if (part.type.is_empty() || whole.type.is_empty()) return whole;
  if (part.type.extents == whole.type.extents) return part;
  return {block.emit(whole.ssa.type, "tensor.insert_slice {} into {}{} : {} into {}", part.ssa,
                     whole.ssa, region(block, starts, part.type), part.type, whole.type),
          whole.type};
}

TensorValue concatenate(Block& block, const TensorValue& a, const TensorValue& b,
                        std::size_t axis) {
  const Index seam(block, a.type.extents[axis]);
  TensorType type = a.type;
  type.extents[axis] = (seam + Index(block, b.type.extents[axis])).extent();
  Indices starts(type.extents.size(), 0);
  const TensorValue first = insert(block, a, uninitialized(block, type), starts);
  starts[axis] = seam;
  return insert(block, b, first, starts);
}

Indices loop_places(Block& body, std::size_t count) {
  Indices places;
  for (const Ssa& index : loop_indices(body, count)) places.emplace_back(body, index);
  return places;
}

Ssa element_at(Block& body, const TensorValue& x, const Indices& place) {
  std::vector<Ssa> values;
  values.reserve(place.size());
  for (const Index& index : place) values.push_back(index.value(body));
  return element_at(body, x, values);
}

TensorValue picked(Block& block, const TensorValue& x, Extents extents,
                   const std::function<Indices(Block&, Indices)>& source) {
  const TensorType type{std::move(extents), x.type.dtype};
  if (type.is_empty() || x.type.is_empty()) return uninitialized(block, type);
  return loop_nest(block, {}, type, [&](Block& body, const std::vector<Ssa>&) {
    return element_at(body, x, source(body, loop_places(body, type.extents.size())));
  });
}

TensorValue walked(Block& block, const LoopOperand& x, Extents extents) {
  if (x.loops == loop_range(extents.size())) return x.value;
  return loop_nest(block, {x}, {std::move(extents), x.value.type.dtype},
                   [](Block&, const std::vector<Ssa>& elements) { return elements[0]; });
}

}  // namespace Mln::Compiler::Mlir
