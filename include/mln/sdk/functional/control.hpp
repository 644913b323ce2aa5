#pragma once

// Operations with a body: a function that is called once, while the graph is built. It may use any
// tensor from outside, but its own stay inside.

#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// What a body built. The tensors that it uses from outside are the last operands of its owner.
struct Body {
  std::vector<Tensor> parameters;
  /// Those that depend on a parameter, each after its operands.
  std::vector<const Operation*> operations;
  Tensor result;
};

/// `value = f(operations, index, value)` for each `Int32` index below `times`, starting from
/// `initial`. The body is compiled once, and must keep the value's shape and dtype.
class Loop final : public Operation {
 public:
  using Function = std::function<Tensor(Operations&, Tensor index, Tensor value)>;
  Loop(const Tensor& initial, std::int64_t times, Function f)
      : Operation("Loop", {initial}), count(times), function_(std::move(f)) {}
  std::int64_t count;
  Body body;

 private:
  std::vector<Tensor> build_body() override;
  [[nodiscard]] std::vector<Tensor> infer() const override;

  Function function_;
};

/// Computes each element of the shape `out` as `f` of one scalar of each operand, in one pass. The
/// body has elementwise operations on scalars, and `Gather` from a vector outside it.
class Map final : public Operation {
 public:
  struct Operand {
    Tensor value;
    /// The scalar is converted to this.
    DType dtype;
    /// For each axis of `value`, the axis of the result that walks it. An extent of 1 repeats.
    std::vector<std::int64_t> dimensions;
  };
  using First = std::vector<Operand>;
  using Function = std::function<Tensor(Operations&, std::span<const Tensor> scalars)>;
  Map(std::vector<Operand> inputs, Shape out, DType element, Function f);
  std::vector<Operand> mapped;
  Shape shape;
  /// The body's result is converted to this.
  DType dtype;
  Body body;

 private:
  std::vector<Tensor> build_body() override;
  [[nodiscard]] std::vector<Tensor> infer() const override;

  Function function_;
};

}  // namespace Mln::Sdk::Functional
