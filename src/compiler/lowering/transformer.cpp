// The steps of a transformer that are each a kernel primitive, which takes and gives f32.

#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/conversion.hpp"
#include "mlrt/kernels/tiling.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using M::Kernels::row_tiling;

/// The rows of the queries, which the keys and the values must have too.
Extent shared_rows(OperationState& state, const TensorValue& queries, const TensorValue& keys,
                   const TensorValue& values) {
  const Extent& rows = queries.type.extents[0];
  state.require_equal(rows, keys.type.extents[0], "the keys have other rows");
  state.require_equal(rows, values.type.extents[0], "the values have other rows");
  return rows;
}

void normalize_rows(FunctionState& function, const Sdk::Operation& operation, const char* primitive,
                    double epsilon) {
  std::vector<TensorValue> inputs;
  for (const Sdk::Tensor& x : operation.operands()) {
    inputs.push_back(function.tensor(x, DType::Float32));
  }
  const std::span<const Extent> extents = inputs[0].type.extents;
  const std::int64_t width = extents.back().size;
  function.define(
      operation,
      function.call({.name = primitive,
                     .inputs = inputs,
                     .output = inputs[0].type,
                     .rows = product(function.block(), extents.first(extents.size() - 1)),
                     .scalars = {width, f32_bits(epsilon)},
                     .tiling = row_tiling(width)})[0]);
}

}  // namespace

void lower(OperationState& state, const RmsNorm& operation) {
  normalize_rows(state.function(), operation, "mln_rms_norm_f32", operation.epsilon);
}

void lower(OperationState& state, const LayerNorm& operation) {
  normalize_rows(state.function(), operation, "mln_layer_norm_f32", operation.epsilon);
}

void lower(OperationState& state, const Rotary& operation) {
  FunctionState& function = state.function();
  const TensorValue x = function.tensor(operation.operands()[0], DType::Float32);
  const Extent rows = x.type.extents[0];
  const std::int64_t heads = x.type.extents[1].size;
  const std::int64_t pairs = std::ssize(operation.frequencies);
  const std::vector<double> frequencies(operation.frequencies.begin(), operation.frequencies.end());
  // Every layer writes this same call, so the graph has it once.
  const TensorValue table =
      function.call({.name = "mln_rotary_table_f32",
                     .inputs = {numbers(function.block(), frequencies, TensorType{{pairs}})},
                     .output = TensorType{{rows, 2, pairs}},
                     .rows = rows,
                     .scalars = {pairs, state.integers(1).front().extent()},
                     .tiling = row_tiling(2 * pairs)})[0];
  function.define(operation, function.call({.name = "mln_rotary_f32",
                                            .inputs = {x, table},
                                            .output = x.type,
                                            .rows = rows,
                                            .scalars = {heads, pairs},
                                            .tiling = row_tiling(heads * 2 * pairs)})[0]);
}

void lower(OperationState& state, const PackedAttention& operation) {
  FunctionState& function = state.function();
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const TensorValue queries = function.tensor(operands[0], DType::Float32);
  const TensorValue keys = function.tensor(operands[1], DType::Float32);
  const TensorValue values = function.tensor(operands[2], DType::Float32);
  const TensorValue ends = function.tensor(operands[3]);

  const Extent rows = shared_rows(state, queries, keys, values);
  const Extent sequences = ends.type.extents[0];
  const std::int64_t heads = queries.type.extents[1].size;
  const std::int64_t size = queries.type.extents[2].size;
  function.define(operation,
                  function.call({.name = "mln_packed_attention_f32",
                                 .inputs = {queries, keys, values, ends},
                                 .output = queries.type,
                                 .rows = rows,
                                 .scalars = {sequences, heads, size, f32_bits(operation.scale)},
                                 .tiling = M::Kernels::sequence_tiling(heads)})[0]);
}

void lower(OperationState& state, const CachedAttention& operation) {
  FunctionState& function = state.function();
  const std::vector<Sdk::Tensor>& operands = operation.operands();
  const TensorValue queries = function.tensor(operands[0], DType::Float32);
  const TensorValue keys = function.tensor(operands[1], DType::Float32);
  const TensorValue values = function.tensor(operands[2], DType::Float32);
  TensorValue cache = function.tensor(operands[3]);
  const Extent position = state.integers(4).front().extent();

  const Extent rows = shared_rows(state, queries, keys, values);
  const std::int64_t heads = queries.type.extents[1].size;
  const std::int64_t kv_heads = keys.type.extents[1].size;
  const std::int64_t size = keys.type.extents[2].size;
  const std::int64_t capacity = cache.type.extents[3].size;

  cache = function.call({.name = message("mln_cache_append_{}", cache.type.dtype),
                         .inputs = {keys, values},
                         .in_place = cache,
                         .rows = rows,
                         .scalars = {kv_heads, size, capacity, operation.layer, position},
                         .tiling = row_tiling(2 * kv_heads * size)})[0];
  // Attention only reads the cache, but passes it on: with two users, IREE would copy it whole.
  const std::vector<TensorValue> results =
      function.call({.name = message("mln_cache_attention_{}", cache.type.dtype),
                     .inputs = {queries},
                     .in_place = cache,
                     .output = queries.type,
                     .rows = rows,
                     .scalars = {heads, kv_heads, size, capacity, operation.layer, position,
                                 f32_bits(operation.scale)},
                     .tiling = M::Kernels::attention_tiling(heads, kv_heads)});
  function.define(operation, results[1], 0);
  function.define(operation, results[0], 1);
}

}  // namespace Mln::Compiler
