#include "runtime/graph/specialization.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "runtime/buffer_data.hpp"

namespace Mln {
namespace {

using Shape = std::vector<std::int64_t>;

constexpr Error kNoneFits{3118, "no specialization of graph `{}` fits the inputs ({})"};
constexpr std::int64_t kDynamic = -1;

/// `type.shape` with its first dynamic extent set to what `size` bytes hold.
Shape infer_shape(const Package::TensorType& type, std::size_t size) {
  Shape shape = type.shape;
  const auto dynamic = std::ranges::find(shape, kDynamic);
  if (dynamic == shape.end()) return shape;
  *dynamic = 1;
  const std::uint64_t per_step = element_count(shape).value_or(0);
  const std::uint64_t elements = std::uint64_t{size} * 8 / bit_width(type.dtype);
  *dynamic = per_step == 0 ? 0 : static_cast<std::int64_t>(elements / per_step);
  return shape;
}

std::optional<DType> binding_dtype(const Buffer& input) {
  const BufferData& data = data_of(input);
  return data.dtype_binds ? data.dtype : std::nullopt;
}

std::optional<Shape> fit(const Package::TensorType& type, const Buffer& input) {
  if (binding_dtype(input).value_or(type.dtype) != type.dtype) return std::nullopt;
  // An i32 that is passed by value is the same as a scalar and as an array of one.
  const bool infer = input.shape().empty() || type.by_value;
  Shape shape = infer ? infer_shape(type, input.size()) : input.shape();
  const auto agrees = [](std::int64_t wanted, std::int64_t given) {
    return wanted == kDynamic || wanted == given;
  };
  const bool fits =
      std::ranges::equal(type.shape, shape, agrees) && byte_size(shape, type.dtype) == input.size();
  return fits ? std::optional(std::move(shape)) : std::nullopt;
}

template <typename Items, typename Describe>
std::string join(const Items& items, std::string_view separator, const Describe& describe) {
  std::string text;
  for (const auto& item : items)
    text += (text.empty() ? "" : std::string(separator)) + describe(item);
  return text;
}

[[noreturn]] void refuse(const Package::Graph& graph, BufferList inputs) {
  const std::string given = join(inputs, ", ", [](const Buffer& input) {
    if (const auto dtype = binding_dtype(input)) return message("{}{}", *dtype, input.shape());
    return input.shape().empty() ? message("{} bytes", input.size())
                                 : message("{} bytes shaped {}", input.size(), input.shape());
  });
  bool needs_shape = false;
  const auto describe_type = [&](const Package::TensorType& type) {
    needs_shape = needs_shape || std::ranges::count(type.shape, kDynamic) > 1;
    return message("{}{}", type.dtype, type.shape);
  };
  std::string help = "it takes " + join(graph.signatures, " or ", [&](const auto& signature) {
                       return "(" + join(signature.inputs, ", ", describe_type) + ")";
                     });
  if (needs_shape) help += "; an input with several dynamic extents needs `Buffer(size, shape)`";
  raise(diagnostic(kNoneFits, graph.entrypoint, given).with_help(help));
}

}  // namespace

Specialization choose_specialization(const Package::Graph& graph, BufferList inputs) {
  for (std::size_t index = 0; index < graph.signatures.size(); ++index) {
    const std::vector<Package::TensorType>& types = graph.signatures[index].inputs;
    if (types.size() != inputs.size()) continue;
    Specialization choice{index, {}};
    for (std::size_t i = 0; i < types.size(); ++i) {
      std::optional<Shape> shape = fit(types[i], inputs[i]);
      if (!shape) break;
      choice.shapes.push_back(std::move(*shape));
    }
    if (choice.shapes.size() == types.size()) return choice;
  }
  refuse(graph, inputs);
}

}  // namespace Mln
