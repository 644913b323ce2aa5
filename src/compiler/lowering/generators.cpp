// Counts and random numbers. Each element is a function of its index, so the order in which threads
// compute them does not matter.

#include <array>
#include <numbers>

#include "base/checked.hpp"
#include "compiler/lowering/operations.hpp"
#include "compiler/mlir/arithmetic.hpp"
#include "compiler/mlir/elementary.hpp"
#include "sdk/graph/shapes.hpp"

namespace Mln::Compiler {
namespace {

using namespace Mlir;
using namespace Sdk::Functional;
using Words = std::vector<Expr>;

Extents extents_of(OperationState& state, const Generator& operation) {
  if (Sdk::is_static(operation.shape)) return {operation.shape.begin(), operation.shape.end()};

  Extents extents;
  for (const Index& given : state.integers(operation.operands().size() - 1)) {
    extents.push_back(given.extent());
  }
  return state.result_extents(extents);
}

Expr low_word(const Expr& x) {
  return x.resized(32);
}

Expr high_word(const Expr& x) {
  return (x >> 32).resized(32);
}

Expr joined_words(const Expr& low, const Expr& high) {
  return low.resized(64) | (high.resized(64) << 32);
}

// The two ciphers are from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).

Words threefry(const Expr& key, const Expr& counter) {
  constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  const Words keys{low_word(key), high_word(key), low_word(key) ^ high_word(key) ^ 0x1BD11BDA};
  Expr a = low_word(counter) + keys[0];
  Expr b = high_word(counter) + keys[1];
  for (std::size_t round = 0; round < 20; ++round) {
    const int rotation = kRotations[round % kRotations.size()];
    a = a + b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
    if (round % 4 != 3) continue;
    const std::size_t injection = round / 4 + 1;
    a = a + keys[injection % 3];
    b = b + keys[(injection + 1) % 3] + injection;
  }
  return {a, b};
}

Words philox(const Expr& key, const Expr& counter, const Expr& upper_counter) {
  Words keys{low_word(key), high_word(key)};
  Words x{low_word(counter), high_word(counter), low_word(upper_counter), high_word(upper_counter)};
  for (int round = 0; round < 10; ++round) {
    const Expr first = x[0].resized(64) * 0xD2511F53;
    const Expr second = x[2].resized(64) * 0xCD9E8D57;
    x = {high_word(second) ^ x[1] ^ keys[0], low_word(second), high_word(first) ^ x[3] ^ keys[1],
         low_word(first)};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  return x;
}

/// `state` is a key, a counter and perhaps the counter's upper half.
Words advanced(Words state, const Expr::Term& blocks) {
  const Expr counter = state[1] + blocks;
  if (state.size() == 3) state[2] = state[2] + (counter < state[1]).resized(64);
  state[1] = counter;
  return state;
}

Expr pick(const Words& values, const Expr& index) {
  Expr picked = values[0];
  for (std::size_t i = 1; i < values.size(); ++i)
    picked = except(picked, index.equals(i), values[i]);
  return picked;
}

Expr element_number(Block& body, const Extents& extents) {
  return Expr(body, flat_index(body, loop_indices(body, extents.size()), extents)).resized(64);
}

/// From 0 up to but not including 1.
Expr unit_float(const Expr& word) {
  return (word >> 8).cast("arith.sitofp", "f32") * 0x1p-24;
}

Ssa draw(const Words& bits, const Ssa& a, const Ssa& b, DType dtype, Distribution distribution) {
  Block& block = bits[0].block();
  const DType wide = is_floating_point(dtype) ? DType::Float32 : DType::Int64;
  const Expr first(block, convert(block, a, dtype, wide));
  const Expr second(block, convert(block, b, dtype, wide));
  if (distribution == Distribution::Normal) {
    // Box and Muller's method.
    const Expr radius = ((-unit_float(bits[0]) + 1).apply("math.log") * -2).apply("math.sqrt");
    const Expr normal = radius * cosine(unit_float(bits[1]) * (2 * std::numbers::pi));
    return convert(block, (first + second * normal).ssa(), wide, dtype);
  }
  const Expr range = second - first;
  const Expr offset = is_floating_point(dtype)
                          ? range * unit_float(bits[0])
                          : joined_words(bits[0], bits[1]) % range.apply("arith.maxui", 1);
  const Ssa drawn = convert(block, (first + offset).ssa(), wide, dtype);
  // Rounding can reach `b`, and the range can be empty.
  const Expr is_inside = Expr(block, binary(block, "Less", drawn, b, dtype)) &
                         Expr(block, binary(block, "Less", a, b, dtype));
  return block.select((is_inside > 0).ssa(), drawn, a);
}

}  // namespace

void lower(OperationState& state, const Counting& operation) {
  FunctionState& function = state.function();
  const TensorType type{extents_of(state, operation), operation.dtype};
  function.define(operation,
                  loop_nest(function.block(), {}, type, [&](Block& body, const std::vector<Ssa>&) {
                    const Expr index(body, loop_indices(body, operation.axis + 1).back());
                    return convert(body, index.resized(64).ssa(), DType::Int64, type.dtype);
                  }));
}

void lower(OperationState& state, const Rng& operation) {
  FunctionState& function = state.function();
  const TensorType type{extents_of(state, operation), result_dtype(operation)};
  const TensorValue a = function.tensor(operation.operands()[0], type.dtype);
  const TensorValue b = function.tensor(operation.operands()[1], type.dtype);
  const std::int64_t key = function.new_random_key();
  function.define(operation, loop_nest(function.block(), {{a, {}}, {b, {}}}, type,
                                       [&](Block& body, const std::vector<Ssa>& elements) {
                                         const Expr number = element_number(body, type.extents);
                                         return draw(threefry(number.like(key), number),
                                                     elements[0], elements[1], type.dtype,
                                                     operation.distribution);
                                       }));
}

void lower(OperationState& state, const RngBitGenerator& operation) {
  FunctionState& function = state.function();
  const TensorValue given = function.tensor(operation.operands()[0]);
  const auto read_state = [&](Block& body) {
    Words values;
    for (std::int64_t i = 0; i < given.type.extents[0].size; ++i) {
      values.emplace_back(body, element_at(body, given, {body.integer(i)}));
    }
    return values;
  };
  const bool is_philox = operation.algorithm != RngAlgorithm::ThreeFry;
  const bool is_wide = bit_width(operation.dtype) == 64;
  const std::uint64_t per_block = (is_philox ? 4 : 2) / (is_wide ? 2 : 1);

  const auto next_state = [&](Block& body, const std::vector<Ssa>&) {
    const std::uint64_t blocks = ceil_div(*element_count(operation.shape), per_block);
    return pick(advanced(read_state(body), blocks), {body, loop_indices(body, 1)[0]}).ssa();
  };
  function.define(operation, loop_nest(function.block(), {}, given.type, next_state), 0);

  const TensorType type{{operation.shape.begin(), operation.shape.end()}, operation.dtype};
  const auto random_bits = [&](Block& body, const std::vector<Ssa>&) {
    const Expr number = element_number(body, type.extents);
    const Words at = advanced(read_state(body), number / per_block);
    const Words words = is_philox ? philox(at[0], at[1], at.size() == 3 ? at[2] : number.like(0))
                                  : threefry(at[0], at[1]);
    Words values;
    for (std::size_t i = 0; i < per_block; ++i) {
      values.push_back(is_wide ? joined_words(words[2 * i], words[2 * i + 1]) : words[i]);
    }
    return from_bits(pick(values, number % per_block), type.dtype).ssa();
  };
  function.define(operation, loop_nest(function.block(), {}, type, random_bits), 1);
}

}  // namespace Mln::Compiler
