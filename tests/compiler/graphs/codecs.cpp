// Graphs whose weights the policies store, and codecs and hooks as a package would write them.

#include <cmath>
#include <cstring>
#include <stdexcept>

#include <mln/sdk/nn/linear.hpp>
#include <mln/sdk/row_codec.hpp>
#include <syn/hook.hpp>

#include "graph.hpp"

namespace {

using namespace Testing;
using Bytes = std::vector<std::uint8_t>;
using Syn::Compiler::Hook;

/// The rows of `wide` end inside a group of every codec, and `tall` is encoded in several slabs.
struct Uses : Module {
  Uses() {
    modules.insert<Nn::Linear>("linear", Weight{"wide", {37, 300}}, Weight{"bias", {37}});
    parameters.insert("tall", {"tall", {520, 16, 16}});
  }
  Tensors forward(Inputs x) {
    const Tensor wide = modules.at("linear")->parameters.at("weight");
    return {modules.forward<Nn::Linear>("linear", x[0]), operations.insert<Gather>(wide, x[1], 0),
            parameters.at("tall")};
  }
};

/// The same uses in each of its children, which a test names after their codecs.
struct Each : Module {
  Each(const char* graph_name, std::initializer_list<const char*> children) {
    name = graph_name;
    for (const char* child : children) modules.insert<Uses>(child);
  }
  Tensors graph(Inputs x) override {
    Tensors results;
    for (const auto& [child, module] : modules) {
      for (const Tensor& result : modules.forward<Uses>(child, x)) results.push_back(result);
    }
    return results;
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 300}, Float32}, {{kAny}, Int64}}};
  }
};

/// The less usual ways to multiply by a weight and to pick from it.
Tensors unusual_uses(Operations& ops, Inputs x) {
  const Tensor wide = ops.insert<Const>(Weight{"wide", {37, 300}}, true);
  const Tensor tall = ops.insert<Const>(Weight{"tall", {520, 16, 16}}, true);
  const Tensor up = ops.insert<MatMul>(x[0], ops.insert<Transpose>(wide, Shape{1, 0}));
  return {up, ops.insert<MatMul>(up, wide), ops.insert<MatMul>(tall, x[2]),
          ops.insert<Gather>(tall, x[1], 1)};
}

struct Block : Module {
  Block() {
    modules.insert<Nn::Linear>("up", Weight{{}, {4, 4}});
    modules.insert<Nn::Linear>("down", Weight{{}, {4, 4}});
  }
  Tensor forward(const Tensor& x) {
    return modules.forward<Nn::Linear>("down", modules.forward<Nn::Linear>("up", x));
  }
};

struct Net : Module {
  Net() {
    name = "net";
    modules.insert<Block>("a");
    modules.insert<Block>("b");
  }
  Tensors graph(Inputs x) override {
    return {modules.forward<Block>("b", modules.forward<Block>("a", x[0]))};
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 4}, Float32}}};
  }
};

struct Double : Module {
  Tensor forward(const Tensor& x) { return operations.insert<Add>(x, x); }
};

/// Two operations that IREE fuses, unless a barrier is around the first.
struct Chain : Module {
  Chain() {
    name = "chain";
    modules.insert<Double>("inner");
  }
  Tensors graph(Inputs x) override {
    return {apply(operations.insert<Negate>(modules.forward<Double>("inner", x[0])), x)};
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 4}, Float32}}};
  }
};

/// The nearest of 16 cubes. Its stored form goes out of its way to need many operations: the codes
/// are transposed and reversed, and the scale is spread over bytes.
struct Cubes : Codec {
  using Codec::decode;
  using Codec::encode;
  using Codec::supports;

  Cubes() { name = "cubes"; }

  static double level(int code) { return std::pow(code - 8, 3) / 128; }

  [[nodiscard]] bool supports(const Weight& weight) const override {
    return weight.shape.size() == 2;
  }

  [[nodiscard]] std::vector<Parameter::Component> encode(std::span<const float> values,
                                                         const Weight& weight,
                                                         const Scheme& scheme) const override {
    const auto rows = static_cast<std::size_t>(weight.shape[0]);
    const auto columns = static_cast<std::size_t>(weight.shape[1]);
    Bytes codes((values.size() + 1) / 2);
    for (std::size_t i = 0; i < values.size(); ++i) {
      int best = 0;
      for (int code = 1; code < 16; ++code) {
        if (std::abs(level(code) - values[i]) < std::abs(level(best) - values[i])) best = code;
      }
      const std::size_t at = i % columns * rows + i / columns;
      codes[at / 2] |= best << at % 2 * 4;
    }
    const bool is_expected = scheme.scope == Scope::Constant && scheme.lifetime == Lifetime::Any &&
                             scheme.update == Update::Region && scheme.format == "cubes" &&
                             scheme.residency == Mln::Weight::Residency::Volatile;
    const float sign = is_expected ? -1 : 1;
    Bytes reversed(sizeof sign);
    std::memcpy(reversed.data(), &sign, sizeof sign);
    return {
        {"/unread", Bytes(7)}, {"/codes", codes}, {"/sign", {reversed.rbegin(), reversed.rend()}}};
  }

  Tensor decode(Operations& ops, const Weight& weight, Mln::DType dtype) override {
    std::vector<double> levels(16);
    for (int code = 0; code < 16; ++code) levels[code] = level(code);
    const Shape turned{weight.shape[1], weight.shape[0]};
    const Tensor codes = ops.insert<Const>(Weight{weight.name + "/codes", turned}, false, UInt4);
    const Tensor bytes = ops.insert<Const>(Weight{weight.name + "/sign", {4}}, false, UInt8);
    const Tensor sign =
        ops.insert<BitcastConvert>(ops.insert<Reverse>(bytes, Shape{0}), Float32, Shape{});
    const Tensor values = ops.insert<Gather>(ops.insert<Literal>(levels, Shape{16}, Float32),
                                             ops.insert<Transpose>(codes, Shape{1, 0}), 0);
    return ops.insert<Convert>(ops.insert<Multiply>(values, sign), dtype);
  }
};

/// Reads safetensors' `F4`, which is E2M1 with the first value in a byte's low half.
template <typename Base>
struct Fp4 : Base {
  using Codec::decode;

  Fp4() { this->name = "fp4"; }
  [[nodiscard]] std::string storage_name() const override { return "F4"; }

  [[nodiscard]] std::vector<float> decode(std::span<const std::uint8_t> bytes) const override {
    constexpr float kMagnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    std::vector<float> values;
    for (const int byte : bytes) {
      for (const int code : {byte & 15, byte >> 4}) {
        values.push_back(code < 8 ? kMagnitudes[code] : -kMagnitudes[code - 8]);
      }
    }
    return values;
  }

  Tensor decode(Operations& ops, const Weight& weight, Mln::DType) override {
    return ops.insert<Const>(weight, false, Int8);
  }
};

/// Has the fault that its name says.
struct Faulty : Codec {
  using Codec::decode;
  using Codec::encode;

  explicit Faulty(const char* fault) { name = fault; }

  [[nodiscard]] Bytes encode(std::span<const float> values) const override {
    if (name == "throwing") throw std::runtime_error("no such luck");
    return Bytes(values.size() + (name == "long" ? 1 : 0));
  }

  Tensor decode(Operations& ops, const Weight& weight, Mln::DType) override {
    if (name == "empty") return {};
    if (name == "flat") return ops.insert<Const>(Weight{weight.name, {16}}, false, Int8);
    if (name == "untyped") return ops.insert<Const>(weight);
    if (name == "recursive") return ops.insert<Const>(weight, true, Int8);
    return ops.insert<Const>(Weight{weight.name + (name == "stray" ? ".x" : ""), weight.shape},
                             false, Int8);
  }
};

Tensor twice(Module& module, Inputs /*inputs*/, const Tensor& output) {
  return module.operations.insert<Add>(output, output);
}

Tensor residual(Module& module, Inputs inputs, const Tensor& output) {
  return module.operations.insert<Add>(output, inputs[0]);
}

}  // namespace

PUBLISH(every,
        Each("every", {"f32", "f16", "bf16", "int8", "q8", "q4", "q4k", "q5k", "q6k", "kblock"}));
PUBLISH(one, Each("one", {"only"}));
PUBLISH(unusual, Graph("unusual", {{{{kAny, 300}, Float32}, {{kAny}, Int64}, {{16, 2}, Float32}}},
                       unusual_uses));
PUBLISH(net, Net{});
PUBLISH(chain, Chain{});

PUBLISH(cubes, Codec::Format(Cubes{}));
PUBLISH(fp4_whole, Fp4<Codec>{});
PUBLISH(fp4_rows, Fp4<RowCodec>{});
PUBLISH(q4, Faulty("long"));
PUBLISH(throwing, Faulty("throwing"));
PUBLISH(empty, Faulty("empty"));
PUBLISH(flat, Faulty("flat"));
PUBLISH(untyped, Faulty("untyped"));
PUBLISH(recursive, Faulty("recursive"));
PUBLISH(stray, Faulty("stray"));
PUBLISH(nameless, Faulty(""));
PUBLISH(no_codec, Codec::Format());

PUBLISH(twice, Hook{"net.*.up", twice});
PUBLISH(residual, Hook{"", residual});
PUBLISH(forgetful, Hook{"net", [](Module&, Inputs, const Tensor&) { return Tensor(); }});
PUBLISH(no_function, Hook{"net", {}});
