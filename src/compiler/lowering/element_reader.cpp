#include "compiler/lowering/element_reader.hpp"

#include "base/checked.hpp"
#include "compiler/lowering/elementwise.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/lowering/trace.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/slices.hpp"
#include "sdk/graph/extents.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Sdk::Shape;
using Sdk::Tensor;

template <typename Op>
const Op* as(const Tensor& x) {
  return dynamic_cast<const Op*>(x.def.get());
}

/// The place in `from` of the element at `place` in the same elements shaped as `to`. Only axes
/// that the reshape mixes are divided, since a division costs more than the rest of a decoding.
Indices before_reshape(const Indices& place, const Shape& to, const Shape& from) {
  Indices source(from.size(), 0);
  for (std::size_t i = 0, j = 0; i < to.size() && j < from.size();) {
    const std::size_t first = j;
    Index flat = place[i];
    std::int64_t taken = to[i++];
    for (std::int64_t given = from[j++]; taken != given;) {
      if (taken > given) {
        given *= from[j++];
      } else {
        flat = flat * to[i] + place[i];
        taken *= to[i++];
      }
    }
    for (std::size_t axis = j - 1; axis > first; --axis) {
      source[axis] = flat % from[axis];
      flat = flat / from[axis];
    }
    source[first] = flat;
  }
  return source;
}

/// The place in `x`, whose axes are the last of `place`'s and repeat where their extent is 1.
Indices before_broadcast(const Indices& place, const Tensor& x) {
  Indices source(place.end() - std::ssize(x.shape), place.end());
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (x.shape[axis] == 1) source[axis] = 0;
  }
  return source;
}

/// If `x` only moves the elements of its first operand, where the one at `place` comes from.
std::optional<Indices> source_place(const Tensor& x, Indices place) {
  if (x.def->operands().empty()) return std::nullopt;
  const Tensor& from = x.def->operands()[0];
  if (as<Reshape>(x) != nullptr || as<Flatten>(x) != nullptr || as<Unflatten>(x) != nullptr) {
    return before_reshape(place, x.shape, from.shape);
  }
  if (as<Expand>(x) != nullptr) return before_broadcast(place, from);
  if (const auto* broadcast = as<Broadcast>(x)) {
    return before_broadcast(Sdk::at_axes(place, broadcast->axes), from);
  }
  if (const auto* slice = as<Slice>(x)) {
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = place[axis] * slice->strides[axis] + slice->starts[axis];
    }
    return place;
  }
  if (const auto* transpose = as<Transpose>(x)) {
    Indices source = place;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      source[transpose->permutation[axis]] = place[axis];
    }
    return source;
  }
  return std::nullopt;
}

bool has_fixed_elements(const Tensor& x) {
  return Sdk::is_static(x.shape) && !Sdk::has_zero_extent(x.shape);
}

}  // namespace

bool is_decoded(const ModuleState& module, const Const& source) {
  return !module.codecs().storing(source).is_f32();
}

Indices ElementReader::loop_places(const std::vector<std::int64_t>& loops) {
  Indices places;
  places.reserve(loops.size());
  for (const std::int64_t loop : loops) {
    places.emplace_back(body_, body_.emit("index", "linalg.index {} : index", loop));
  }
  return places;
}

Ssa ElementReader::read(const Tensor& x, const Indices& place, DType dtype) {
  const std::tuple key(static_cast<const Sdk::Operation*>(x.def.get()), x.result, dtype,
                       list(place, [](const Index& index) { return index.string(); }));
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const std::optional<Ssa> element = as_constant(x) != nullptr
                                         ? read_constant(*as_constant(x), place, dtype)
                                         : read_inline(x, place, dtype);
  if (element) return known_[key] = convert(body_, *element, x.dtype.value_or(dtype), dtype);
  for (const Sdk::Operation* operation : in_dependency_order({}, {&x, 1})) {
    lower_operation(function_, *operation);
  }
  return known_[key] = element_at(body_, function_.tensor(x, dtype), place);
}

Ssa ElementReader::read_constant(const Const& source, const Indices& place, DType open) {
  const Tensor& x = source.results()[0];
  const DType dtype = x.dtype.value_or(open);
  if (source.weight.value) return number(body_, *source.weight.value, dtype);
  ModuleState& module = function_.module();
  if (!module.is_component(source)) {
    if (is_decoded(module, source)) return read(module.decoded(source, dtype_of(x)), place, dtype);
    const TensorValue dense = module.load(function_.block(), dense_weight(source));
    return convert(body_, element_at(body_, dense, place), DType::Float32, dtype);
  }
  const TensorValue stored = module.load_component(function_.block(), source);
  if (bit_width(dtype) >= 8) return element_at(body_, stored, place);
  const auto count = static_cast<std::int64_t>(element_count(x.shape).value());
  const Index flat = before_reshape(place, x.shape, {count})[0];
  const Expr shift = Expr(body_, (flat % 2 * 4).value(body_)).resized(8);
  return from_bits(Expr(body_, element_at(body_, stored, Indices{flat / 2})) >> shift, dtype).ssa();
}

Ssa ElementReader::read_bitcast(const Tensor& x, Indices place) {
  const Tensor& from = x.def->operands()[0];
  const DType source = dtype_of(from);
  const DType target = dtype_of(x);
  if (x.shape.size() < from.shape.size()) {
    return joined_parts(body_, source, target,
                        [&](std::int64_t part) {
                          return read(from, Sdk::joined<Index>(place, {part}), source);
                        })
        .ssa();
  }
  if (x.shape.size() == from.shape.size()) {
    return reinterpreted({body_, read(from, place, source)}, source, target).ssa();
  }
  const Expr part(body_, place.back().value(body_));
  place.pop_back();
  return narrower_part({body_, read(from, place, source)}, source, target, part).ssa();
}

std::optional<Ssa> ElementReader::read_inline(const Tensor& x, const Indices& place, DType open) {
  const std::vector<Tensor>& operands = x.def->operands();
  if (!std::ranges::all_of(operands, has_fixed_elements)) return std::nullopt;
  const DType dtype = x.dtype.value_or(open);
  if (const auto source = source_place(x, place)) return read(operands[0], *source, dtype);
  if (const auto* operation = as<Elementwise>(x)) {
    std::vector<Ssa> elements;
    elements.reserve(operands.size());
    for (const Tensor& operand : operands) {
      elements.push_back(read(operand, before_broadcast(place, operand),
                              operand_dtype(*operation, elements.size())));
    }
    return convert(body_, compute_element(body_, *operation, elements), dtype_of(x), dtype);
  }
  if (const auto* iota = as<Iota>(x)) {
    const Expr index(body_, place[iota->axis].value(body_));
    return convert(body_, index.resized(64).ssa(), DType::Int64, dtype);
  }
  if (const auto* joint = as<Concatenate>(x)) {
    // Both sides are read, each inside its bounds, so that the loop has no branch.
    const std::int64_t length = operands[0].shape[joint->axis];
    Indices first = place;
    Indices second = place;
    first[joint->axis] = min(place[joint->axis], length - 1);
    second[joint->axis] = max(place[joint->axis] - length, 0);
    const Ssa is_first =
        body_.compare("ult", place[joint->axis].value(body_), Index(length).value(body_));
    const Ssa a = read(operands[0], first, dtype);
    return body_.select(is_first, a, read(operands[1], second, dtype));
  }
  if (const auto* gather = as<Gather>(x)) {
    const auto begin = place.begin() + gather->axis;
    const auto end = begin + std::ssize(operands[1].shape);
    const DType index_dtype = dtype_of(operands[1]);
    const Ssa index = read(operands[1], Indices(begin, end), index_dtype);
    const Ssa last = body_.integer(operands[0].shape[gather->axis] - 1);
    Indices source(place.begin(), begin);
    source.emplace_back(body_, clamped_index(body_, index, index_dtype, last));
    source.insert(source.end(), end, place.end());
    return read(operands[0], source, dtype);
  }
  if (as<BitcastConvert>(x) != nullptr) return read_bitcast(x, place);
  return std::nullopt;
}

}  // namespace Mln::Compiler
