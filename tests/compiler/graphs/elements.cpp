// The graphs for test_elementwise.py, test_folds.py, test_control.py and test_precision.py.

#include <cmath>

#include <mln/sdk/math.hpp>
#include <mln/sdk/nn/linear.hpp>

#include "graph.hpp"

namespace {

using namespace Testing;
using Mln::DType;

using DTypes = std::vector<DType>;

const DTypes kAll{Float32, Float16, BFloat16, Int32, Int16, Int8, Int4,
                  UInt64,  UInt32,  UInt8,    UInt4, Int64, Bool};
const DTypes kFew{Float32, Int32, UInt4, Bool};

Tensor constant(Operations& ops, double value) {
  return ops.insert<Const>(Weight{{}, {}, value});
}

/// Each element from the case that `which` numbers. So all of them are compiled as one dispatch.
Tensor pick(Operations& ops, const Tensor& which, const Tensors& cases, DType dtype) {
  Tensor picked = ops.insert<Convert>(cases[0], dtype);
  for (std::size_t i = 1; i < cases.size(); ++i) {
    const Tensor is_case = ops.insert<Equal>(which, constant(ops, static_cast<double>(i)));
    picked = ops.insert<Select>(is_case, ops.insert<Convert>(cases[i], dtype), picked);
  }
  return picked;
}

/// The selector, then `copies` vectors of each dtype.
Tensors vectors(const DTypes& dtypes, std::int64_t length, int copies) {
  Tensors inputs{{{length}, UInt8}};
  for (const DType dtype : dtypes) inputs.insert(inputs.end(), copies, Tensor({length}, dtype));
  return inputs;
}

/// In the order of test_elementwise.py's `cases`.
Tensors cases(Operations& ops, const Tensor& a, const Tensor& b) {
  Tensors all = each<Add, Multiply, Maximum, Minimum, Equal, NotEqual, Less, LessEqual, Greater,
                     GreaterEqual>(ops, a, b);
  all.push_back(ops.insert<Clamp>(b, a, constant(ops, 5)));
  if (a.dtype != Bool) {
    append(all, each<Subtract, Divide, Remainder, Power>(ops, a, b));
    append(all, each<Abs, Negate, Sign>(ops, a));
  }
  if (Mln::is_floating_point(*a.dtype)) {
    append(all, each<Floor, Ceil, Round, RoundNearestEven, Exp, Expm1, Log, Log1p, Sqrt, Rsqrt,
                     Cbrt, Sin, Cos, Tan, Tanh, Erf, Logistic, Softplus, IsFinite>(ops, a));
    all.push_back(ops.insert<Atan2>(a, b));
    all.push_back(ops.insert<ReducePrecision>(a, 4, 3));
    all.push_back(ops.insert<ReducePrecision>(a, 11, 52));
    return all;
  }
  append(all, each<BitwiseAnd, BitwiseOr, BitwiseXor>(ops, a, b));
  all.push_back(ops.insert<BitwiseNot>(a));
  if (a.dtype != Bool) {
    append(all, each<ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic>(ops, a, b));
    append(all, each<CountLeadingZeros, PopulationCount>(ops, a));
  }
  return all;
}

Tensors elementwise(Operations& ops, Inputs x) {
  Tensors results;
  for (std::size_t i = 1; i < x.size(); i += 2) {
    results.push_back(pick(ops, x[0], cases(ops, x[i], x[i + 1]), *x[i].dtype));
  }
  return results;
}

Tensors scalars(Operations& ops, Inputs x) {
  Tensors results;
  for (const Tensor& y : cases(ops, x[0], x[1])) {
    if (y.dtype == Int32) results.push_back(y);
  }
  return results;
}

Tensors whole_numbers(Operations& ops, Inputs x) {
  Tensors results{ops.insert<Power>(x[0], x[0])};
  for (const Tensor& whole : each<Floor, Ceil, Round, RoundNearestEven>(ops, x[0])) {
    results.push_back(ops.insert<Equal>(whole, x[0]));
  }
  return results;
}

Tensors conversions(Operations& ops, Inputs x) {
  Tensors results;
  for (const Tensor& to : x.subspan(1)) {
    results.push_back(pick(ops, x[0], {x.begin() + 1, x.end()}, *to.dtype));
  }
  return results;
}

Tensors bits(Operations& ops, Inputs x) {
  const std::int64_t rows = x[0].shape[0];
  const Tensor nibbles = ops.insert<BitcastConvert>(x[0], Int4, Shape{rows, 4, 2});
  const Tensor floats = ops.insert<BitcastConvert>(x[0], Float32, Shape{rows});
  return {nibbles,
          floats,
          ops.insert<BitcastConvert>(nibbles, Int8, Shape{rows, 4}),
          ops.insert<BitcastConvert>(floats, BFloat16, Shape{rows, 2}),
          ops.insert<BitcastConvert>(floats, UInt32, Shape{rows}),
          ops.insert<BitcastConvert>(x[1], UInt4, Shape{rows, 3}),
          x[2]};
}

Tensors bit_inputs(std::int64_t rows) {
  return {{{rows, 4}, UInt8}, {{rows, 3}, Int4}, {{rows}, Bool}};
}

/// `x` is `f32[rows, 3]`, `bool[rows, 1]` and `u32[rows]`.
Tensors broadcasting(Operations& ops, Inputs x) {
  const Tensor row = ops.insert<Literal>(std::vector{-0.5, 0.0, 0.25}, Shape{3});
  const Tensor large = constant(ops, 0x9E3779B9);
  const Tensor sum = ops.insert<OptimizationBarrier>(ops.insert<Add>(x[0], constant(ops, 1024)));
  return {ops.insert<Select>(x[1], row, constant(ops, 7)),
          ops.insert<Clamp>(row, x[0], constant(ops, 0.5)),
          ops.insert<Subtract>(sum, constant(ops, 1024)),
          ops.insert<Less>(constant(ops, -1), ops.insert<ReduceMax>(x[2], Shape{0})),
          ops.insert<BitwiseXor>(ops.insert<Broadcast>(large, x[2].shape, Shape{}, x[2]), x[2])};
}

Tensors broadcasting_inputs(std::int64_t rows) {
  return {{{rows, 3}, Float32}, {{rows, 1}, Bool}, {{rows}, UInt32}};
}

Tensors tables(Operations& ops, Inputs x) {
  const std::vector<double> values{0, -1.5, 7.25, 300, 1e-6, 0x1p53, NAN, -INFINITY, 0.1};
  Tensors results;
  for (const DType dtype : kAll) results.push_back(ops.insert<Literal>(values, Shape{3, 3}, dtype));
  append(results,
         {ops.insert<Literal>(std::vector<double>{}, Shape{0, 2}),
          ops.insert<Iota>(Shape{2, 3, 4}, 1, Float16), ops.insert<Iota>(Shape{19}, 0, UInt4),
          ops.insert<DynamicIota>(x[0], Shape{kAny, 2, kAny}, 2, Int64)});
  return results;
}

/// `x` is `[rows, 3, 4]` of f32, i32, bool, f16 and i4.
Tensors reductions(Operations& ops, Inputs x) {
  const auto reduce = [&](const Tensor& y, double initial, Reduction reduction) {
    return ops.insert<Reduce>(y, constant(ops, initial), Shape{2, 0}, Shape{3}, reduction);
  };
  using enum Reduction;
  return {reduce(x[0], 10, Add),
          reduce(x[0], 2, Multiply),
          reduce(x[0], -1, Minimum),
          reduce(x[1], -2, And),
          reduce(x[1], 1, Or),
          reduce(x[1], 5, Xor),
          reduce(x[2], 0, Maximum),
          reduce(x[2], 1, And),
          reduce(x[3], 0, Add),
          reduce(x[4], 3, Add),
          ops.insert<ReduceMax>(x[4], Shape{0})};
}

Tensors reduction_inputs(std::int64_t rows) {
  Tensors inputs;
  for (const DType dtype : {Float32, Int32, Bool, Float16, Int4}) {
    inputs.emplace_back(Shape{rows, 3, 4}, dtype);
  }
  return inputs;
}

Tensors sorting(Operations& ops, Inputs x) {
  Tensors results = ops.insert_many<Sort>(Tensors{x[0], x[1]}, 1, true);
  append(results, ops.insert_many<Sort>(Tensors{x[0], x[1]}, 0, true, SortDirection::Descending));
  append(results, ops.insert_many<Sort>(Tensors{x[1]}, 1, false));
  return results;
}

Tensors sorting_each(Operations& ops, Inputs x) {
  Tensors results;
  for (const Tensor& keys : x.subspan(1)) {
    append(results, ops.insert_many<Sort>(Tensors{keys, x[0]}, 0, true));
  }
  return results;
}

/// `x` is a batch, a gradient, a scale and an offset.
Tensors batch_norms(Operations& ops, Inputs x) {
  Tensors results = ops.insert_many<BatchNormTraining>(x[0], x[2], x[3], 0.01F, 1);
  const Tensor mean = results[1];
  const Tensor variance = results[2];
  results.push_back(ops.insert<BatchNormInference>(x[1], x[2], x[3], mean, variance, 0.5F, 1));
  append(results, ops.insert_many<BatchNormGrad>(x[0], x[2], mean, variance, x[1], 0.01F, 1));
  return results;
}

Tensors batch_inputs(const Shape& shape, DType dtype) {
  return {{shape, dtype}, {shape, dtype}, {{shape[1]}, dtype}, {{shape[1]}, dtype}};
}

Tensors random_bits(Operations& ops, Inputs x) {
  using enum RngAlgorithm;
  Tensors results = ops.insert_many<RngBitGenerator>(x[0], Shape{3, 3}, UInt32, ThreeFry);
  append(results, ops.insert_many<RngBitGenerator>(x[1], Shape{3, 3}, UInt32, Philox));
  append(results, ops.insert_many<RngBitGenerator>(x[0], Shape{5}, UInt64, Default));
  results.push_back(ops.insert_many<RngBitGenerator>(x[0], Shape{5}, Int8, ThreeFry)[1]);
  return results;
}

/// `x` is the extents, then the two parameters.
Tensors random_numbers(Operations& ops, Inputs x) {
  const auto draw = [&](DType dtype, Distribution distribution, std::int64_t length = kAny) {
    return ops.insert<Rng>(ops.insert<Convert>(x[1], dtype), ops.insert<Convert>(x[2], dtype), x[0],
                           Shape{length, 4}, distribution);
  };
  using enum Distribution;
  return {draw(Float32, Uniform), draw(Float32, Uniform, 5000), draw(BFloat16, Uniform),
          draw(Int8, Uniform), draw(Float32, Normal)};
}

/// `x` is `f32[rows, 3]` and `f32[rows, 3]`.
Tensors loops(Operations& ops, Inputs x) {
  const auto horner = [&](Operations& body, const Tensor& index, const Tensor& value) {
    const Tensor scaled = body.insert<Multiply>(value, body.insert<Tanh>(x[1]));
    return body.insert<Add>(scaled, body.insert<Convert>(index, Float32));
  };
  const auto nested = [&](Operations& outer, const Tensor& i, const Tensor& total) {
    return outer.insert<Loop>(total, 3, [&](Operations& inner, const Tensor& j, const Tensor& sum) {
      return inner.insert<Add>(sum, inner.insert<Multiply>(i, j));
    });
  };
  const auto rotate = [&](Operations& body, const Tensor&, const Tensor& value) {
    const Tensor order = body.insert<Literal>(std::vector{1.0, 2.0, 0.0}, Shape{3}, Int32);
    return body.insert<Gather>(value, order, 1);
  };
  const auto replace = [&](Operations&, const Tensor&, const Tensor&) { return x[1]; };
  return {ops.insert<Loop>(x[0], 5, horner), ops.insert<Loop>(x[0], 0, horner),
          ops.insert<Loop>(ops.insert<GetDimensionSize>(x[0], 0), 4, nested),
          ops.insert<Loop>(x[0], 1000, rotate), ops.insert<Loop>(x[0], 2, replace)};
}

/// `x` has three dynamic axes. Its two sums are computed side by side, into one allocation.
Tensors loops_on_sums(Operations& ops, Inputs x) {
  const Tensor sums = ops.insert<ReduceSum>(x[0], Shape{1});
  Tensor squares = ops.insert<ReduceSum>(ops.insert<Multiply>(x[0], x[0]), Shape{1});
  const auto add = [&](Operations& body, const Tensor&, const Tensor& value) {
    return body.insert<Add>(value, sums);
  };
  const auto replace = [&](Operations&, const Tensor&, const Tensor&) { return squares; };
  // It hands on a mere view of the squares, and fails if its second step gets a negative number.
  const auto view = [&](Operations& body, const Tensor& index, const Tensor& value) {
    const Tensor rows = extent(value, 0) - index * cast(min(value) < 0, Int32);
    return body.insert<DynamicReshape>(squares, stack({rows, extent(value, 1)}), squares.shape);
  };
  return {ops.insert<Add>(sums, ops.insert<Loop>(squares, 2, add)),
          ops.insert<Add>(sums, ops.insert<Loop>(sums, 2, replace)),
          ops.insert<Add>(sums, ops.insert<Loop>(sums, 2, view))};
}

/// `x` is as above, and then static. What the body reads is also used beside the loop.
Tensors loop_among_others(Operations& ops, Inputs x) {
  const Tensor scale = sum(x[0], 1) + sum(x[0] * x[0], 1);
  const Tensor sums = sum(x[1], 0);
  const Tensor squares = sum(x[1] * x[1], 0);
  const auto halve = [&](Operations&, const Tensor&, const Tensor& value) {
    return value * 0.5 + sums;
  };
  return {scale * sum(sort(squares)) + sum(sums), scale * sum(ops.insert<Loop>(squares, 2, halve))};
}

/// `x` is `f32[rows, 3]`, `u8[3, rows]` and `f32[]`.
Tensors maps(Operations& ops, Inputs x) {
  const Tensor table = ops.insert<Literal>(std::vector{0.5, -2.0, 8.0}, Shape{3});
  const auto decode = [&](Operations& body, Inputs scalars) {
    const Tensor code = body.insert<ShiftRightLogical>(scalars[1], constant(body, 6));
    const Tensor scaled = body.insert<Multiply>(body.insert<Gather>(table, code, 0), scalars[0]);
    return body.insert<Add>(scaled, body.insert<Negate>(x[2]));
  };
  const auto outer_sum = [&](Operations& body, Inputs scalars) {
    const Tensor bits = body.insert<BitcastConvert>(scalars[0], Int32, Shape{});
    return body.insert<Add>(bits, scalars[1]);
  };
  using Operands = std::vector<Map::Operand>;
  const std::int64_t rows = x[0].shape[0];
  return {ops.insert<Map>(Operands{{x[0], Float32, {0, 1}}, {x[1], Int32, {1, 0}}}, x[0].shape,
                          Float32, decode),
          ops.insert<Map>(Operands{{x[0], Float32, {0, 2}}, {table, Int32, {1}}}, Shape{rows, 3, 3},
                          Int64, outer_sum)};
}

Tensors map_inputs(std::int64_t rows) {
  return {{{rows, 3}, Float32}, {{3, rows}, UInt8}, {{}, Float32}};
}

Tensors cache_in_loop(Operations& ops, Inputs x) {
  return {ops.insert<Loop>(x[1], 2, [&](Operations& body, const Tensor& at, const Tensor& cache) {
    return body.insert_many<CachedAttention>(x[0], x[0], x[0], cache, at, 0, 1.0)[1];
  })};
}

struct Third : Module {
  Tensor forward(const Tensor& x) { return operations.insert<Divide>(x, constant(operations, 3)); }
};

/// One source for every policy. `x` is `f32[rows, 2, 4]`, `f16[rows, 2, 4]`, a position and a
/// cache.
struct Precision : Module {
  Precision() {
    name = "net";
    modules.insert<Third>("plain");
    modules.insert<Third>("exact");
    modules.insert<Nn::Linear>("linear", Weight{"matrix", {3, 4}});
  }
  Tensors graph(Inputs x) override {
    Operations& ops = operations;
    const Tensor squares = ops.insert<ReduceSum>(ops.insert<Multiply>(x[0], x[0]), Shape{0, 1, 2});
    Tensors results{modules.forward<Third>("plain", x[0]), modules.forward<Third>("exact", x[0]),
                    ops.insert<Reshape>(squares, Shape{1}), ops.insert<Sqrt>(squares)};
    for (const Tensor& y : x.first(2)) {
      append(results, {modules.forward<Nn::Linear>("linear", y),
                       ops.insert<RmsNorm>(y, ops.insert<Const>(Weight{{}, {4}, 2.0}), 1e-6),
                       ops.insert<Rotary>(y, x[2], std::vector<float>{1, 0.5})});
    }
    const Tensors first = ops.insert_many<CachedAttention>(x[0], x[0], x[0], x[3], x[2], 0, 0.0);
    append(results, {first[0]});
    append(results, ops.insert_many<CachedAttention>(x[1], x[1], x[1], first[1], x[2], 1, 0.0));
    return results;
  }
  [[nodiscard]] std::vector<Tensors> specializations() const override {
    return {{{{kAny, 2, 4}, Float32},
             {{kAny, 2, 4}, Float16},
             {{}, Int32},
             CachedAttention::cache_type(2, 2, 16, 4, Float32)}};
  }
  [[nodiscard]] Aliases aliases() const override { return {{12, 3}}; }
};

}  // namespace

PUBLISH(elementwise, Graph("elementwise", {vectors(kFew, kAny, 2)}, elementwise));
PUBLISH(every_elementwise, Graph("elementwise", {vectors(kAll, kAny, 2)}, elementwise));
PUBLISH(fixed_elementwise, Graph("elementwise", {vectors(kFew, 4099, 2)}, elementwise));
PUBLISH(scalars, Graph("scalars", {{{{}, Int32}, {{}, Int32}}}, scalars));
PUBLISH(whole_numbers, Graph("whole_numbers", {{{{3}, Float32}}}, whole_numbers));
PUBLISH(conversions,
        Graph("conversions", {vectors({Float32, Float16, BFloat16, Int4, UInt64, Bool}, kAny, 1)},
              conversions));
PUBLISH(every_conversion, Graph("conversions", {vectors(kAll, kAny, 1)}, conversions));
PUBLISH(bits, Graph("bits", {bit_inputs(0), bit_inputs(3), bit_inputs(kAny)}, bits));
PUBLISH(broadcasting,
        Graph("broadcasting", {broadcasting_inputs(2), broadcasting_inputs(kAny)}, broadcasting));
PUBLISH(tables, Graph("tables", {{{{3}, Int64}}}, tables));

PUBLISH(reductions, Graph("reductions", {reduction_inputs(kAny)}, reductions));
PUBLISH(fixed_reductions,
        Graph("reductions", {reduction_inputs(0), reduction_inputs(1), reduction_inputs(9)},
              reductions));
PUBLISH(sorting, Graph("sorting",
                       {{{{3, 7}, Float32}, {{3, 7}, UInt64}},
                        {{{kAny, kAny}, Float32}, {{kAny, kAny}, UInt64}}},
                       sorting));
PUBLISH(sorting_nothing, Graph("sorting", {{{{2, 0}, Float32}, {{2, 0}, UInt64}}}, sorting));
PUBLISH(sorting_each, Graph("sorting_each", {vectors(kAll, kAny, 1)}, sorting_each));
PUBLISH(batch_norms, Graph("batch_norms",
                           {batch_inputs({5, 3}, Float16), batch_inputs({kAny, kAny, 4}, Float32)},
                           batch_norms));
PUBLISH(random_bits, Graph("random_bits", {{{{2}, UInt64}, {{3}, UInt64}}}, random_bits));
PUBLISH(random_numbers,
        Graph("random_numbers", {{{{2}, Int32}, {{}, Float32}, {{}, Float32}}}, random_numbers));

PUBLISH(loops,
        Graph("loops", {Tensors(2, {{2, 3}, Float32}), Tensors(2, {{kAny, 3}, Float32})}, loops));
PUBLISH(loop_among_others,
        Graph("loop_among_others", {{{{kAny, kAny, kAny}, Float32}, {{7, 9}, Float32}}},
              loop_among_others));
PUBLISH(loops_on_sums, Graph("loops_on_sums", {{{{kAny, kAny, kAny}, Float32}}}, loops_on_sums));
PUBLISH(maps, Graph("maps", {map_inputs(2), map_inputs(kAny)}, maps));
PUBLISH(cache_in_loop,
        Graph("net", {{{{1, 2, 4}, Float32}, CachedAttention::cache_type(1, 2, 16, 4, Float32)}},
              cache_in_loop, {{0, 1}}));

PUBLISH(precision, Precision{});
