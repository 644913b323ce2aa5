// The graphs of test_tensor_operation_mixes.py.

#include "graph.hpp"

namespace {

using namespace Testing;
using V = Shape;

constexpr int kSteps = 9;

/// One of the operations from rank 3 to rank 3. IREE fuses each in its own way.
Tensor step(Operations& ops, int number, const Tensor& x, const Tensor& indices,
            const Tensor& start) {
  const V all(3, kAny);
  const Tensor seven = ops.insert<Const>(Weight{{}, {}, 7.0});
  switch (number) {
    case 0:
      return ops.insert<Transpose>(x, V{2, 0, 1});
    case 1:
      return ops.insert<Reverse>(x, V{1, 2});
    case 2:
      return ops.insert<Slice>(x, V{0, 1, 1}, all, V{2, 1, 1});
    case 3:
      return ops.insert<Slice>(x, V{1, 0, 1}, all, V{1, 1, 1});
    case 4:
      return ops.insert<Pad>(x, seven, V{1, 0, 2}, V{0, -1, 1}, V{0, 1, 0});
    case 5:
      return ops.insert<Concatenate>(x, ops.insert<Negate>(x), 0);
    case 6:
      return ops.insert<Gather>(x, indices, 1);
    case 7: {
      const Tensor corner = ops.insert<Slice>(x, V(3, 0), V{1, kAny, kAny}, V(3, 1));
      return ops.insert<DynamicUpdateSlice>(x, corner, Tensors(3, start));
    }
    default:
      return ops.insert<Einsum>(x, x, "bik,bjk->bij", V{x.shape[0], x.shape[1], x.shape[1]});
  }
}

Tensors pairs(Operations& ops, Inputs x) {
  Tensors results;
  for (int first = 0; first < kSteps; ++first) {
    for (int second = 0; second < kSteps; ++second) {
      // An input of its own, since IREE does not fuse a value that has several users.
      const Tensor own = ops.insert<Add>(x[0], ops.insert<Const>(Weight{{}, {}, second + 1.0}));
      results.push_back(step(ops, second, step(ops, first, own, x[1], x[2]), x[1], x[2]));
    }
  }
  return results;
}

/// The first input is the indices. Then come `[rows, 6]` and weights `[2, 1, 2, 2]` of each dtype.
Tensors typed_inputs(std::initializer_list<Mln::DType> dtypes) {
  Tensors inputs{{{kAny}, Int32}};
  for (const Mln::DType dtype : dtypes) append(inputs, {{{kAny, 6}, dtype}, {{2, 1, 2, 2}, dtype}});
  return inputs;
}

Tensors typed(Operations& ops, Inputs in) {
  const Tensor& indices = in[0];
  const Tensor one = ops.insert<Const>(Weight{{}, {}, 1.0});
  Tensors results;
  for (std::size_t i = 1; i < in.size(); i += 2) {
    const Tensor& x = in[i];
    const Tensor image = ops.insert<Reshape>(x, V{1, 1, kAny, 6});
    const Tensor reversed = ops.insert<Reverse>(x, V{0, 1});
    const Tensor block = ops.insert<Reshape>(in[i + 1], V{2, 4});
    const Tensor start = ops.insert<GetDimensionSize>(x, 0);
    append(results, {ops.insert<Transpose>(ops.insert<Concatenate>(x, reversed, 0), V{1, 0}),
                     ops.insert<Pad>(x, one, V{1, -1}, V{0, 2}, V{0, 1}),
                     ops.insert<Upsample>(ops.insert<Gather>(x, indices, 0), V{3}),
                     ops.insert<DynamicUpdateSlice>(x, block, Tensors{start, start}),
                     ops.insert<Scatter>(x, indices, reversed, V{1}, V{0}, V{}, V{}, V{0}, 1, false,
                                         false, ScatterUpdate::Add),
                     ops.insert<Einsum>(x, x, "ki,kj->ij", V{6, 6}),
                     ops.insert<Conv2D>(image, in[i + 1], Tensor(), V{1, 2}, V(4, 0), V{1, 1}, 1),
                     ops.insert<MaxPool2D>(image, V{2, 2}, V{1, 2}, V{1, 0, 1, 0})});
  }
  return results;
}

/// The operations that take only floats, on `[2, 4, 4]` and a long vector.
Tensors halves(Operations& ops, Inputs in) {
  Tensors results;
  for (std::size_t i = 0; i < in.size(); i += 2) {
    const Tensor& x = in[i];
    const auto part = [&](const V& limits, const V& shape) {
      return ops.insert<Reshape>(ops.insert<Slice>(x, V(3, 0), limits, V(3, 1)), shape);
    };
    const Tensor gates = part({2, 1, 4}, {2, 4});
    const Tensor state = ops.insert<Concatenate>(x, x, 0);
    append(results,
           {ops.insert<Dot>(in[i + 1], in[i + 1], V{}), ops.insert<Cholesky>(x, true),
            ops.insert<TriangularSolve>(x, x, true, true), ops.insert<Attention>(x, x, x, 0.25, x),
            ops.insert<AveragePool2D>(part({2, 4, 4}, {1, 2, 4, 4}), V{2, 2}, V{2, 2}, V(4, 0)),
            ops.insert<CausalConv1D>(gates, part({1, 4, 3}, {4, 3}), gates),
            ops.insert<GatedDeltaRule>(x, x, x, ops.insert<Negate>(gates), gates, state)});
  }
  return results;
}

}  // namespace

PUBLISH(static_pairs,
        Graph("static_pairs", {{{{3, 9, 19}, Float32}, {{5}, Int32}, {{}, Int32}}}, pairs));
PUBLISH(dynamic_pairs,
        Graph("dynamic_pairs", {{{V(3, kAny), Float32}, {{kAny}, Int32}, {{}, Int32}}}, pairs));
PUBLISH(typed, Graph("typed",
                     {typed_inputs({Float16, BFloat16, Int32, Int16, Int8, Int4, UInt64, UInt32,
                                    UInt8, UInt4, Int64, Bool})},
                     typed));
PUBLISH(
    halves,
    Graph("halves",
          {{{{2, 4, 4}, Float16}, {{kAny}, Float16}, {{2, 4, 4}, BFloat16}, {{kAny}, BFloat16}}},
          halves));
