// IREE wraps a function's tensors in buffer views. For two kinds the function does that itself:
// - A 4-bit tensor, which IREE cannot compile with an odd extent. It sees only the bytes.
// - An input with a dynamic extent. IREE would take that from any operation that states it, and so
//   drop the very check that makes the statement true.

#include "compiler/lowering/boundary.hpp"

#include <algorithm>

#include "compiler/mlir/conversion.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;

bool is_packed(DType dtype) {
  return bit_width(dtype) == 4;
}

bool is_view(std::span<const std::int64_t> shape, DType dtype) {
  return is_packed(dtype) || std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; });
}

TensorValue imported(Block& block, const Ssa& storage, const TensorType& type) {
  return {block.emit(type.string(), "hal.tensor.import {} : {} -> {}", storage, storage.type,
                     type.with_extents()),
          type};
}

TensorType packed_type(Block& block, const Extent& count) {
  if (!count.is_dynamic()) return {{(count.size + 1) / 2}, DType::UInt8};
  return {{((Expr(block, count.value) + 1) >> 1).ssa()}, DType::UInt8};
}

TensorValue unpacked(Block& block, const Ssa& view, const TensorType& type) {
  const TensorType packed = packed_type(block, product(block, type.extents));
  const Ssa buffer =
      block.emit(kBuffer, "hal.buffer_view.buffer<{} : {}> : {}", view, kBufferView, kBuffer);
  const TensorValue bytes = imported(block, buffer, packed);
  return loop_nest(block, {}, type, [&](Block& body, const std::vector<Ssa>&) {
    const Expr place(body, flat_index(body, loop_indices(body, type.extents.size()), type.extents));
    const Expr byte(body, element_at(body, bytes, {(place >> 1).ssa()}));
    return from_bits(byte >> ((place.resized(8) & 1) << 2), type.dtype).ssa();
  });
}

Ssa packed_view(Block& block, const TensorValue& x) {
  const Extent count = product(block, x.type.extents);
  const TensorValue flat = reshape(block, x, {count});
  const TensorValue bytes =
      loop_nest(block, {}, packed_type(block, count), [&](Block& body, const std::vector<Ssa>&) {
        const Expr even = Expr(body, loop_indices(body, 1)[0]) * 2;
        const Expr has_odd = even + 1 < Expr(body, count.index(body));
        const Expr low(body, element_at(body, flat, {even.ssa()}));
        const Expr high(body, element_at(body, flat, {choose(has_odd, even + 1, even).ssa()}));
        return ((low & 15) | choose(has_odd, high << 4, 0)).ssa();
      });
  const Ssa buffer = block.emit(kBuffer, "hal.tensor.export {} : {} -> {}", bytes.ssa,
                                bytes.type.with_extents(), kBuffer);
  return buffer_view(block, buffer, bytes.type.extents[0], x.type.extents, "i4");
}

}  // namespace

Ssa buffer_view(Block& block, const Ssa& buffer, const Extent& bytes, const Extents& extents,
                std::string_view element) {
  std::vector<Ssa> shape;
  shape.reserve(extents.size());
  for (const Extent& extent : extents) shape.push_back(extent.index(block));
  const Ssa offset = block.integer(0);
  const Ssa type = block.emit("i32", "hal.element_type<{}> : i32", element);
  const Ssa encoding = block.emit("i32", "hal.encoding_type<dense_row_major> : i32");
  return block.emit(
      kBufferView,
      "hal.buffer_view.create buffer({} : {})[{}, {}] shape([{}]) type({}) encoding({}) : {}",
      buffer, kBuffer, offset, bytes.index(block), names(shape), type, encoding, kBufferView);
}

std::string boundary_type(std::span<const std::int64_t> shape, DType dtype) {
  return is_view(shape, dtype) ? kBufferView : tensor_type(shape, dtype);
}

TensorValue import_input(Block& block, const Ssa& argument, const std::vector<std::int64_t>& shape,
                         DType dtype) {
  TensorType type{{shape.begin(), shape.end()}, dtype};
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] >= 0) continue;
    type.extents[axis] = block.emit("index", "hal.buffer_view.dim<{} : {}>[{}] : index", argument,
                                    kBufferView, axis);
  }
  if (is_packed(dtype)) return unpacked(block, argument, type);
  // Any byte but 0 is a true `Bool`.
  if (dtype == DType::Bool) type.dtype = DType::UInt8;
  const TensorValue x =
      is_view(shape, dtype) ? imported(block, argument, type) : TensorValue{argument, type};
  return convert(block, x, dtype);
}

Ssa export_result(Block& block, const TensorValue& x) {
  return is_packed(x.type.dtype) ? packed_view(block, x) : x.ssa;
}

}  // namespace Mln::Compiler
