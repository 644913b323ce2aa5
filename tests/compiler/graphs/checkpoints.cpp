// Graphs that show what was read from a checkpoint.

#include "graph.hpp"

namespace {

using namespace Testing;

/// With an identity matrix as input, the product is the weight again, read column by column.
Tensors stored(Operations& ops, Inputs x) {
  const Tensor matrix = ops.insert<Const>(Weight{"matrix", {96, 768}, {}, {"tied"}}, true);
  return {ops.insert<Const>(Weight{"matrix", {96, 768}, {}, {"tied"}}),
          ops.insert<MatMul>(x[0], matrix), ops.insert<Const>(Weight{"row", {1, 4}})};
}

Tensors large(Operations& ops, Inputs x) {
  const auto rows_of = [&](const char* key) {
    return ops.insert<Gather>(ops.insert<Const>(Weight{key, {32768, 16384}}, true), x[0], 0);
  };
  return {rows_of("first"), rows_of("second")};
}

}  // namespace

PUBLISH(stored, Graph("stored", {{{{96, 96}, Float32}}}, stored));
PUBLISH(large, Graph("large", {{{{kAny}, Int32}}}, large));
