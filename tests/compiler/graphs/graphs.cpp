// The graphs of the Compiler's tests. Each has many results, because each costs one IREE run.

#include <mln/sdk/nn/linear.hpp>
#include <syn/build.hpp>

#include "graph.hpp"

namespace {

using namespace Testing;

Tensors folds(Operations& ops, Inputs x) {
  const Tensor negative = ops.insert<Negate>(ops.insert<Abs>(x[0]));
  return {
      ops.insert<ReduceMax>(ops.insert<Reshape>(negative, Shape{2, kAny}), Shape{1}),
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
PUBLISH(unspecialized, Graph("net", {}, folds));
PUBLISH(unnamed, Graph("", {}, folds));
PUBLISH(crashing, Graph("net", {Tensors{}}, [](Operations&, Inputs) -> Tensors { std::abort(); }));
PUBLISH(escaping, Graph("net", {Tensors{}}, [](Operations&, Inputs) -> Tensors {
          (void)Syn::Build::file("net", "../secret");
          return {};
        }));
