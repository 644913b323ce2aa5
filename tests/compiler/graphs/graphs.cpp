// The graphs of the Compiler's tests. Each has many results, because each costs one IREE run.

#include <functional>

#include <mln/sdk/functional.hpp>
#include <mln/sdk/nn/linear.hpp>
#include <syn/build.hpp>
#include <syn/package.hpp>

namespace {

using namespace Mln::Sdk;
using namespace Mln::Sdk::Functional;
using enum Mln::DType;
using Tensors = std::vector<Tensor>;
using Inputs = std::span<const Tensor>;
using Aliases = std::vector<std::pair<std::size_t, std::size_t>>;

constexpr std::int64_t kAny = Tensor::Dynamic;

struct Graph : Module {
  using Body = std::function<Tensors(Operations&, Inputs)>;

  Graph(std::string graph_name, std::vector<Tensors> forms, Body body, Aliases pairs = {})
      : forms_(std::move(forms)), body_(std::move(body)), pairs_(std::move(pairs)) {
    name = std::move(graph_name);
  }
  Tensors graph(Inputs x) override { return body_(operations, x); }
  [[nodiscard]] std::vector<Tensors> specializations() const override { return forms_; }
  [[nodiscard]] Aliases aliases() const override { return pairs_; }

 private:
  std::vector<Tensors> forms_;
  Body body_;
  Aliases pairs_;
};

template <typename... Ops, typename... Args>
Tensors each(Operations& ops, const Args&... operands) {
  return {ops.insert<Ops>(operands...)...};
}

void append(Tensors& results, const Tensors& more) {
  results.insert(results.end(), more.begin(), more.end());
}

Tensors arithmetic(Operations& ops, const Tensor& a, const Tensor& b) {
  Tensors results = each<Add, Subtract, Multiply, Divide, Maximum, Minimum>(ops, a, b);
  append(results, each<Abs, Negate>(ops, a));
  return results;
}

Tensors floats(Operations& ops, Inputs x) {
  Tensors results = arithmetic(ops, x[0], x[1]);
  append(results, each<Exp, Log, Sqrt, Rsqrt, Tanh, Logistic>(ops, x[0]));
  return results;
}

Tensors integers(Operations& ops, Inputs x) {
  Tensors results = arithmetic(ops, x[0], x[1]);
  append(results, arithmetic(ops, x[2], x[3]));
  append(results, arithmetic(ops, x[4], x[5]));
  results.push_back(ops.insert<Add>(x[2], ops.insert<Const>(Weight{{}, {}, 200.0})));
  return results;
}

Tensors conversions(Operations& ops, Inputs x) {
  Tensors results;
  for (const Mln::DType dtype : {Int8, UInt8, Int16, Int32, UInt32, Int64, UInt64, Float16}) {
    results.push_back(ops.insert<Convert>(x[0], dtype));
    results.push_back(ops.insert<Convert>(x[1], dtype));
  }
  for (const Tensor& y : x.subspan(1)) results.push_back(ops.insert<Convert>(y, Float32));
  return results;
}

Tensors folds(Operations& ops, Inputs x) {
  return {
      ops.insert<ReduceSum>(x[0], Shape{0, 2}),
      ops.insert<ReduceMax>(x[0], Shape{1}),
      ops.insert<ReduceSum>(x[0], Shape{0, 1, 2}),
      ops.insert<ReduceMax>(ops.insert<Convert>(x[0], Int32), Shape{0}),
      ops.insert<MatMul>(x[0], x[1]),
      ops.insert<DotGeneral>(x[0], x[1], Shape{2}, Shape{1}, Shape{0}, Shape{0}, Shape{4, 3, 5})};
}

Tensors indexing(Operations& ops, Inputs x) {
  const Tensor rows = ops.insert<GetDimensionSize>(x[0], 0);
  const Tensor computed = ops.insert<ReduceMax>(x[1], Shape{0});
  return {ops.insert<Reshape>(x[0], Shape{kAny, 4}),
          ops.insert<Gather>(x[0], x[1], 0),
          ops.insert<Gather>(x[0], ops.insert<Convert>(x[1], UInt64), 1),
          ops.insert<DynamicSlice>(x[0], Tensors{x[2], x[2]}, Shape{3, 2}),
          ops.insert<DynamicSlice>(x[0], Tensors{computed, rows}, Shape{1, 6}),
          ops.insert<Multiply>(rows, x[2])};
}

Tensors unchanged(Operations& ops, Inputs x) {
  const Tensor doubled = ops.insert<Add>(x[0], x[0]);
  return {x[0], ops.insert<Multiply>(x[0], ops.insert<Const>(Weight{{}, {}, 1.0})), doubled,
          doubled, ops.insert<Const>(Weight{"bias", {21}})};
}

Tensors overwriting(Operations& ops, Inputs x) {
  return {ops.insert<MatMul>(x[0], x[0]), x[2], x[1], ops.insert<ReduceSum>(x[0], Shape{0})};
}

Tensors attention(Operations& ops, Inputs x) {
  const Tensor normed = ops.insert<RmsNorm>(x[0], ops.insert<Const>(Weight{{}, {6}, 1.5}), 0.25);
  const Tensor queries = ops.insert<Rotary>(normed, x[3], std::vector<float>{1, 0.1F, 0.01F});
  Tensors results = ops.insert_many<CachedAttention>(queries, x[1], x[2], x[4], x[3], 1, 0.5);
  results.push_back(queries);
  return results;
}

Tensors attention_inputs() {
  return {{{kAny, 4, 6}, Float32},
          {{kAny, 2, 6}, Float32},
          {{kAny, 2, 6}, Float32},
          {{}, Int32},
          CachedAttention::cache_type(2, 2, 16, 6, Float32)};
}

/// One matrix of the checkpoint in every role, and a second one for policies to tell apart.
struct Weighted : Module {
  Weighted() {
    name = "net";
    modules.insert<Nn::Linear>("up", Weight{"matrix", {21, 40}, {}, {"tied"}},
                               Weight{"bias", {21}});
    modules.insert<Nn::Linear>("down", Weight{{}, {3, 40}});
  }
  Tensors graph(Inputs x) override {
    const Tensor up = modules.forward<Nn::Linear>("up", x[0]);
    const Tensor matrix = modules.at("up")->parameters.at("weight");
    return {up, modules.forward<Nn::Linear>("down", x[0]), operations.insert<MatMul>(up, matrix),
            operations.insert<Gather>(matrix, x[1], 0), operations.insert<Negate>(matrix)};
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 40}, Float32}, {{kAny}, Int64}}};
  }
};

}  // namespace

PUBLISH(floats,
        Graph("floats",
              {{{{2, 3}, Float32}, {{2, 1}, Float32}}, {{{kAny, 5}, Float32}, {{5}, Float32}}},
              floats));
PUBLISH(integers, Graph("integers",
                        {{{{kAny}, Int32},
                          {{kAny}, Int32},
                          {{kAny}, UInt8},
                          {{kAny}, UInt8},
                          {{}, Int32},
                          {{}, Int32}}},
                        integers));
PUBLISH(conversions,
        Graph("conversions",
              {{{{kAny}, Float32}, {{kAny}, Int8}, {{kAny}, UInt32}, {{kAny}, Float16}}},
              conversions));
PUBLISH(folds, Graph("folds", {{{{kAny, 3, 4}, Float32}, {{kAny, 4, 5}, Float32}}}, folds));
PUBLISH(indexing,
        Graph("indexing", {{{{kAny, 6}, Float32}, {{kAny}, Int32}, {{}, Int32}}}, indexing));
PUBLISH(unchanged, Graph("a \"quoted\" \\ naïve\tname", {{{{kAny}, Float32}}}, unchanged));
PUBLISH(overwriting, Graph("overwriting", {{{{70, 70}, Float32}, {{kAny}, Int32}, {{kAny}, Int32}}},
                           overwriting, {{0, 0}, {1, 1}, {2, 2}}));
PUBLISH(attention, Graph("attention", {attention_inputs()}, attention, {{1, 4}}));
PUBLISH(weighted, Weighted{});

// The Compiler refuses these.
PUBLISH(unaliased_cache, Graph("net", {attention_inputs()}, attention));
PUBLISH(misshapen_alias, Graph("net", {attention_inputs()}, attention, {{0, 4}}));
PUBLISH(unspecialized, Graph("net", {}, floats));
PUBLISH(unnamed, Graph("", {}, floats));
PUBLISH(crashing, Graph("net", {Tensors{}}, [](Operations&, Inputs) -> Tensors { std::abort(); }));
PUBLISH(escaping, Graph("net", {Tensors{}}, [](Operations&, Inputs) -> Tensors {
          (void)Syn::Build::file("net", "../secret");
          return {};
        }));
