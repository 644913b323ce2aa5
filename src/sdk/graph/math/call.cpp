#include "sdk/graph/math/call.hpp"

#include <cmath>

#include <mln/sdk/functional.hpp>

#include "sdk/graph/refusal.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Sdk {
namespace {

constexpr Error kNoScope{1006, "`{}` is called outside a graph"};

Operations& current_operations(std::string_view name, Source where) {
  Operations* operations = Scope::operations();
  if (operations == nullptr) {
    raise(diagnostic(kNoScope, name)
              .with_location(message("{}:{}", where.file, where.line))
              .with_help("call it in `graph` or in a child's `forward`, not in a constructor"));
  }
  return *operations;
}

bool holds(DType dtype, double value) {
  const int bits = dtype == DType::Bool ? 1 : static_cast<int>(bit_width(dtype));
  const bool is_signed = dtype_name(dtype).starts_with('i');
  const double limit = std::ldexp(1.0, is_signed ? bits - 1 : bits);
  return value == std::trunc(value) && value < limit && value >= (is_signed ? -limit : 0);
}

}  // namespace

Call::Call(std::string_view name, std::vector<Tensor> operands, Source where)
    : name_(name),
      operands_(std::move(operands)),
      where_(Scope::line_for(where)),
      operations_(current_operations(name, where)),
      scope_(operations_, where) {}

std::int64_t Call::axis(std::int64_t axis, std::size_t rank) const {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count, "there is no axis {}", axis);
  return axis < 0 ? axis + count : axis;
}

Tensor Call::tensor(const Operand& operand, const Tensor& other) const {
  if (!operand.number) return operand.tensor;
  const auto value = static_cast<double>(*operand.number);
  if (!is_float(other)) {
    require(value == *operand.number || std::isnan(value),
            "the number has more than 53 significant bits; build it with shifts");
    require(holds(*other.dtype, value), "{} is not a value of {}; cast the tensor first", value,
            *other.dtype);
  }
  return insert<Functional::Const>(Weight{{}, {}, value}, false, other.dtype);
}

Tensor Call::expanded(const Tensor& x, const Tensor& other) const {
  bool grows = other.shape.size() > x.shape.size();
  auto theirs = other.shape.rbegin();
  for (auto own = x.shape.rbegin(); own != x.shape.rend() && theirs != other.shape.rend();
       ++own, ++theirs) {
    require(*own == 1 || *theirs == 1 || extents_agree(*own, *theirs),
            "the shapes do not broadcast together");
    grows = grows || (*own == 1 && *theirs != 1);
  }
  return grows ? insert<Functional::Expand>(x, other) : x;
}

Tensor Call::in_one_step(const std::vector<Tensor>& operands,
                         const std::function<Tensor(std::span<const Tensor>)>& compute) const {
  const Shape& shape = operands.front().shape;
  const Shape axes = other_axes(shape.size(), {});
  std::vector<Functional::Map::Operand> mapped;
  mapped.reserve(operands.size());
  for (const Tensor& x : operands) {
    mapped.push_back({insert<Functional::Convert>(x, DType::Float32), DType::Float32,
                      Shape(axes.end() - std::ssize(x.shape), axes.end())});
  }
  return insert<Functional::Map>(
      mapped, shape, DType::Float32,
      [&](Operations&, std::span<const Tensor> elements) { return compute(elements); });
}

void Call::refuse(const std::string& reason) const {
  refuse_operands(name_, operands_, reason, place_of(operations_.path(), where_));
}

}  // namespace Mln::Sdk
