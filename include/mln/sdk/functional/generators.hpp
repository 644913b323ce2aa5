#pragma once

// Operations that make values: tables, counts and random numbers.

#include <cstdint>
#include <optional>
#include <utility>

#include <mln/sdk/operation.hpp>

namespace Mln::Sdk::Functional {

/// A table that is computed while the graph is built, in row-major order. It is compiled into the
/// code, so large data belongs in a `Weight`.
struct Literal final : Operation {
  using First = std::vector<double>;
  Literal(std::vector<double> table, Shape out, std::optional<DType> element = std::nullopt)
      : Operation("Literal", {}), values(std::move(table)), shape(std::move(out)), dtype(element) {}
  std::vector<double> values;
  Shape shape;
  std::optional<DType> dtype;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// An operation whose result has the shape `shape`. If that has dynamic extents, they are read from
/// the last operand, an integer vector with an element for each axis.
class Generator : public Operation {
 public:
  Shape shape;

 protected:
  Generator(std::string_view name, std::vector<Tensor> inputs, Shape out)
      : Operation(name, std::move(inputs)), shape(std::move(out)) {}

  void require_extents_operand() const;
};

/// Each element's index along one axis.
class Counting : public Generator {
 public:
  std::int64_t axis;
  DType dtype;

 protected:
  Counting(std::string_view name, std::vector<Tensor> inputs, Shape out, std::int64_t along,
           DType element)
      : Generator(name, std::move(inputs), std::move(out)), axis(along), dtype(element) {}

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

struct Iota final : Counting {
  using First = Shape;
  Iota(Shape out, std::int64_t along, DType element)
      : Counting("Iota", {}, std::move(out), along, element) {}
};

struct DynamicIota final : Counting {
  DynamicIota(const Tensor& extents, Shape out, std::int64_t along, DType element)
      : Counting("DynamicIota", {extents}, std::move(out), along, element) {}
};

enum class Distribution { Uniform, Normal };

/// Uniform numbers from the scalar `a` up to but not including `b`, or normal ones with mean `a`
/// and deviation `b`. Each `Rng` of a graph has numbers of its own, and the same on every call: for
/// new ones, pass a state to `RngBitGenerator`.
struct Rng final : Generator {
  Rng(const Tensor& a, const Tensor& b, const Tensor& extents, Shape out, Distribution law)
      : Generator("Rng", {a, b, extents}, std::move(out)), distribution(law) {}
  Distribution distribution;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

/// `ThreeFry` is Threefry-2x32 with 20 rounds. `Philox`, the default, is Philox-4x32 with 10.
enum class RngAlgorithm { Default, ThreeFry, Philox };

/// The next state, and random bits. `state` is a `UInt64` key and counter; Philox also takes a
/// third element, the upper half of the counter.
struct RngBitGenerator final : Operation {
  RngBitGenerator(const Tensor& state, Shape out, DType element,
                  RngAlgorithm cipher = RngAlgorithm::Default)
      : Operation("RngBitGenerator", {state}),
        shape(std::move(out)),
        dtype(element),
        algorithm(cipher) {}
  Shape shape;
  DType dtype;
  RngAlgorithm algorithm;

 private:
  [[nodiscard]] std::vector<Tensor> infer() const override;
};

}  // namespace Mln::Sdk::Functional
