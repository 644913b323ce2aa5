#include "compiler/mlir/tensors.hpp"

#include <algorithm>
#include <numeric>

namespace Mln::Compiler::Mlir {
namespace {

std::string indexing_map(std::size_t loop_count, const std::vector<std::int64_t>& loops,
                         const std::string& places = "") {
  const auto name = [](std::int64_t loop) { return message("d{}", loop); };
  return message("affine_map<({}) -> ({})>", list(loop_range(loop_count), name),
                 places.empty() ? list(loops, name) : places);
}

}  // namespace

std::vector<std::int64_t> TensorType::shape() const {
  std::vector<std::int64_t> sizes;
  sizes.reserve(extents.size());
  for (const Extent& extent : extents) sizes.push_back(extent.size);
  return sizes;
}

std::vector<Ssa> TensorType::dynamic_extents() const {
  std::vector<Ssa> values;
  for (const Extent& extent : extents) {
    if (extent.is_dynamic()) values.push_back(extent.value);
  }
  return values;
}

bool TensorType::is_empty() const {
  return std::ranges::count(extents, 0, &Extent::size) != 0;
}

std::string TensorType::with_extents() const {
  const std::vector<Ssa> values = dynamic_extents();
  return values.empty() ? string() : string() + "{" + names(values) + "}";
}

Extent product(Block& block, std::span<const Extent> extents) {
  Extent total = 1;
  for (const Extent& extent : extents) {
    if (!total.is_dynamic() && !extent.is_dynamic()) {
      total = total.size * extent.size;
    } else if (total.size == 1) {
      total = extent;
    } else if (extent.size != 1) {
      total = block.apply("arith.muli", {total.index(block), extent.index(block)});
    }
  }
  return total;
}

TensorValue uninitialized(Block& block, const TensorType& type) {
  return {block.emit(type.string(), "tensor.empty({}) : {}", names(type.dynamic_extents()), type),
          type};
}

TensorValue fill(Block& block, const TensorType& type, const Ssa& element) {
  return {block.emit(type.string(), "linalg.fill ins({} : {}) outs({} : {}) -> {}", element,
                     element.type, uninitialized(block, type).ssa, type, type),
          type};
}

TensorValue reshape(Block& block, const TensorValue& x, Extents extents) {
  if (extents == x.type.extents) return x;
  const TensorType type{std::move(extents), x.type.dtype};
  return {block.emit(type.string(), "flow.tensor.reshape {} : {} -> {}", x.ssa,
                     x.type.with_extents(), type.with_extents()),
          type};
}

TensorValue barrier(Block& block, const TensorValue& x) {
  return with_known_extents(block, block.apply("util.optimization_barrier", {x.ssa}), x.type);
}

TensorValue with_known_extents(Block& block, const Ssa& value, const TensorType& type) {
  if (type.dynamic_extents().empty()) return {value, type};
  return {block.emit(value.type, "flow.tensor.tie_shape {} : {}", value, type.with_extents()),
          type};
}

Ssa element_at(Block& block, const TensorValue& x, const std::vector<Ssa>& place) {
  return block.emit(element_type(x.type.dtype), "tensor.extract {}[{}] : {}", x.ssa, names(place),
                    x.type);
}

void assign_loops(LoopOperand& operand, const std::vector<std::int64_t>& axes, std::size_t first) {
  operand.loops.resize(operand.value.type.extents.size());
  for (const std::int64_t axis : axes) operand.loops[axis] = static_cast<std::int64_t>(first++);
}

std::vector<std::int64_t> loop_range(std::size_t count, std::size_t first) {
  std::vector<std::int64_t> loops(count);
  std::iota(loops.begin(), loops.end(), first);
  return loops;
}

std::vector<Ssa> loop_indices(Block& body, std::size_t count) {
  std::vector<Ssa> indices;
  indices.reserve(count);
  for (std::size_t loop = 0; loop < count; ++loop) {
    indices.push_back(body.emit("index", "linalg.index {} : index", loop));
  }
  return indices;
}

Ssa flat_index(Block& block, const std::vector<Ssa>& place, const Extents& extents) {
  Ssa flat = block.integer(0);
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    flat = block.apply("arith.muli", {flat, extents[axis].index(block)});
    flat = block.apply("arith.addi", {flat, place[axis]});
  }
  return flat;
}

TensorValue loop_nest(Block& block, const std::vector<LoopOperand>& operands,
                      const TensorType& result, const LoopBody& body) {
  return folding_loop_nest(block, operands, uninitialized(block, result), 0, body);
}

TensorValue folding_loop_nest(Block& block, const std::vector<LoopOperand>& operands,
                              const TensorValue& initial, std::size_t folded_loops,
                              const LoopBody& body) {
  // IREE crashes on a loop that it knows to have no steps.
  const auto is_empty = [](const LoopOperand& x) { return x.value.type.is_empty(); };
  if (initial.type.is_empty() || std::ranges::any_of(operands, is_empty)) return initial;

  const auto rank = std::ssize(initial.type.extents);
  const std::size_t loop_count = rank + folded_loops;
  Block inner("e");
  std::vector<Ssa> inputs;
  std::vector<Ssa> elements;
  std::string maps;
  // IREE puts a widening conversion before a fold, and the fold's users, into its dispatch. Its
  // SPIR-V then passes values between them in a workgroup's memory, which overflows or races.
  const bool is_sealed = folded_loops != 0 && block.target() == Target::Vulkan;
  for (const LoopOperand& operand : operands) {
    inputs.push_back(is_sealed ? barrier(block, operand.value).ssa : operand.value.ssa);
    elements.push_back(inner.argument(element_type(operand.value.type.dtype)));
    maps += indexing_map(loop_count, operand.loops, operand.places) + ", ";
  }
  elements.push_back(inner.argument(element_type(initial.type.dtype)));
  maps += indexing_map(loop_count, loop_range(rank));
  const Ssa next = body(inner, elements);
  inner.statement("linalg.yield {} : {}", next, next.type);

  const std::string iterators = list(loop_range(loop_count), [&](std::int64_t loop) {
    return quoted(loop < rank ? "parallel" : "reduction");
  });
  const std::string arguments = list(elements, [](const Ssa& e) { return e.name + ": " + e.type; });
  const std::string ins =
      inputs.empty() ? "" : message("ins({} : {}) ", names(inputs), types(inputs));
  const TensorValue result{
      block.emit(initial.ssa.type,
                 "linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} {}"
                 "outs({} : {}) {{\n  ^body({}):\n{}  }} -> {}",
                 maps, iterators, ins, initial.ssa, initial.type, arguments, inner.text(),
                 initial.type),
      initial.type};
  return is_sealed ? barrier(block, result) : result;
}

}  // namespace Mln::Compiler::Mlir
