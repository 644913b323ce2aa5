#include "compiler/onnx/steps.hpp"

#include <bit>
#include <map>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/math.hpp>

#include "compiler/lowering/imported.hpp"

namespace Mln::Compiler {
namespace {

using nlohmann::json;
using namespace Sdk;
using namespace Sdk::Functional;
using Tensors = std::vector<Tensor>;

/// JSON has no infinities, so each number is the bits of a double.
Tensor literal(const ImportedStep& step) {
  std::vector<double> values;
  for (const json& bits : step.fields.at("bits")) {
    values.push_back(std::bit_cast<double>(bits.get<std::uint64_t>()));
  }
  if (values.size() > 1) return constant(values, step.shape(), step.dtype());
  return full(step.shape(), values.empty() ? 0 : values.front(), step.dtype());
}

std::optional<Tensor> elementwise(const std::string& kind, const ImportedStep& step) {
  static const std::map<std::string, Tensor (*)(const Tensor&, Source)> unary{
      {"abs", Sdk::abs},           {"ceil", Sdk::ceil},   {"cos", Sdk::cos},
      {"erf", Sdk::erf},           {"exp", Sdk::exp},     {"expm1", Sdk::expm1},
      {"floor", Sdk::floor},       {"log", Sdk::log},     {"log1p", Sdk::log1p},
      {"relu", Sdk::relu},         {"round", Sdk::round}, {"rsqrt", Sdk::rsqrt},
      {"sigmoid", Sdk::sigmoid},   {"sign", Sdk::sign},   {"sin", Sdk::sin},
      {"softplus", Sdk::softplus}, {"sqrt", Sdk::sqrt},   {"tan", Sdk::tan},
      {"tanh", Sdk::tanh},         {"gelu", Sdk::gelu}};
  // clang-format off
  static const std::map<std::string, Tensor (*)(const Operand&, const Operand&)> binary{
      {"+", Sdk::operator+},   {"-", Sdk::operator-},     {"*", Sdk::operator*},
      {"/", Sdk::operator/},   {"%", Sdk::operator%},     {"&", Sdk::operator&},
      {"|", Sdk::operator|},   {"^", Sdk::operator^},     {"<<", Sdk::operator<<},
      {">>", Sdk::operator>>}, {"==", Sdk::operator==},   {"!=", Sdk::operator!=},
      {"<", Sdk::operator<},   {"<=", Sdk::operator<=},   {">", Sdk::operator>},
      {">=", Sdk::operator>=}, {"maximum", Sdk::maximum}, {"minimum", Sdk::minimum},
      {"pow", Sdk::pow}};
  // clang-format on
  const Tensors& x = step.x;
  if (unary.contains(kind)) return unary.at(kind)(x.at(0), {});
  if (binary.contains(kind)) return binary.at(kind)(x.at(0), x.at(1));
  if (kind == "negate") return -x.at(0);
  if (kind == "not") return ~x.at(0);
  if (kind == "cast") return cast(x.at(0), step.dtype());
  if (kind == "where") return where(x.at(0), x.at(1), x.at(2));
  return std::nullopt;
}

/// Where a shape is dynamic, further operands give it.
std::optional<Tensor> layout(const std::string& kind, const ImportedStep& step) {
  Operations& add = step.operations;
  const Tensors& x = step.x;
  if (kind == "iota") {
    return x.empty()
               ? add.insert<Iota>(step.shape(), step.number("axis"), step.dtype())
               : add.insert<DynamicIota>(x[0], step.shape(), step.number("axis"), step.dtype());
  }
  if (kind == "reshape") {
    return x.size() == 1 ? add.insert<Reshape>(x[0], step.shape())
                         : add.insert<DynamicReshape>(x.at(0), x.at(1), step.shape());
  }
  if (kind == "broadcast") {
    return x.size() == 1
               ? add.insert<Broadcast>(x[0], step.shape(), step.list("axes"))
               : add.insert<DynamicBroadcast>(x.at(0), x.at(1), step.shape(), step.list("axes"));
  }
  if (kind == "slice") {
    return x.size() == 1
               ? add.insert<Slice>(x[0], step.list("starts"), step.list("limits"),
                                   step.list("strides"))
               : add.insert<RealDynamicSlice>(x.at(0), x.at(1), x.at(2), x.at(3), step.shape());
  }
  if (kind == "pad") {
    return add.insert<Pad>(x.at(0), x.at(1), step.list("low"), step.list("high"),
                           step.list("gaps"));
  }
  if (kind == "shared_extent") {
    return add.insert<SharedExtent>(x.at(0), step.number("axis"), x.at(1),
                                    step.number("other_axis"), step.text("reason"));
  }
  if (kind == "scatter") {
    static const std::map<std::string, ScatterUpdate> updates{{"none", ScatterUpdate::Replace},
                                                              {"add", ScatterUpdate::Add},
                                                              {"mul", ScatterUpdate::Multiply},
                                                              {"max", ScatterUpdate::Maximum},
                                                              {"min", ScatterUpdate::Minimum}};
    // Rows of a matrix.
    return add.insert<Scatter>(x.at(0), x.at(1), x.at(2), Shape{1}, Shape{0}, Shape{}, Shape{},
                               Shape{0}, 1, false, false, updates.at(step.text("reduction")));
  }
  if (kind == "extent") return extent(x.at(0), step.number("axis"));
  if (kind == "permute") return permute(x.at(0), step.list("order"));
  if (kind == "flip") return flip(x.at(0), step.number("axis"));
  if (kind == "concat") return concat(x, step.number("axis"));
  if (kind == "take") return take(x.at(0), x.at(1), step.number("axis"));
  return std::nullopt;
}

std::optional<Tensor> along_axes(const std::string& kind, const ImportedStep& step) {
  static const std::map<std::string, Tensor (*)(const Tensor&, const AxisSet&, bool, Source)> folds{
      {"sum", Sdk::sum},
      {"prod", Sdk::prod},
      {"max", Sdk::max},
      {"min", Sdk::min},
      {"mean", Sdk::mean}};
  Operations& add = step.operations;
  const Tensors& x = step.x;
  if (folds.contains(kind)) {
    return folds.at(kind)(x.at(0), step.list("axes"), step.number("keep") != 0, {});
  }
  if (kind == "softmax") return softmax(x.at(0), step.number("axis"));
  if (kind == "layer_norm") {
    return add.insert<LayerNorm>(x.at(0), x.at(1), x.at(2), step.real("epsilon"));
  }
  if (kind == "attention") {
    return x.size() == 3
               ? add.insert<Attention>(x[0], x[1], x[2], step.real("scale"))
               : add.insert<Attention>(x.at(0), x.at(1), x.at(2), step.real("scale"), x.at(3));
  }
  if (kind == "argmax") return argmax(x.at(0), step.number("axis"));
  if (kind == "matmul") return matmul(x.at(0), x.at(1));
  if (kind == "einsum") {
    return x.size() == 1 ? add.insert<UnaryEinsum>(x[0], step.text("equation"), step.shape())
                         : einsum(step.text("equation"), x.at(0), x.at(1));
  }
  if (kind == "conv") {
    return add.insert<Conv2D>(x.at(0), x.at(1), x.size() > 2 ? x[2] : Tensor(),
                              step.list("strides"), step.list("pads"), step.list("dilations"),
                              step.number("groups"));
  }
  if (kind == "batch_norm") {
    return add.insert<BatchNormInference>(x.at(0), x.at(1), x.at(2), x.at(3), x.at(4),
                                          step.fields.at("epsilon").get<float>(), 1);
  }
  if (kind == "max_pool") {
    return add.insert<MaxPool2D>(x.at(0), step.list("window"), step.list("strides"),
                                 step.list("pads"));
  }
  if (kind == "average_pool") {
    return add.insert<AveragePool2D>(x.at(0), step.list("window"), step.list("strides"),
                                     step.list("pads"));
  }
  return std::nullopt;
}

}  // namespace

Tensors replay(const ImportedStep& step, const Parameters& parameters) {
  const std::string kind = step.text("kind");
  if (kind == "literal") return {literal(step)};
  if (kind == "weight") return {parameters.at(step.text("name"))};
  if (kind == "table") {
    return {step.operations.insert<Const>(Weight{step.text("name"), step.shape()})};
  }
  if (kind == "call") {
    return step.operations.insert_many<ImportedCall>(step.x, step.text("symbol"), step.types);
  }
  if (kind == "sort") {
    const bool falls = step.number("descending") != 0;
    return step.operations.insert_many<Sort>(
        step.x, step.number("axis"), true,
        falls ? SortDirection::Descending : SortDirection::Ascending);
  }
  for (const auto family : {elementwise, layout, along_axes}) {
    if (const std::optional<Tensor> result = family(kind, step)) return {*result};
  }
  return {};
}

}  // namespace Mln::Compiler
