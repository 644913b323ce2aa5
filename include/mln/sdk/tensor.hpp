#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <mln/dtype.hpp>

namespace Mln::Sdk {

class Operation;

using Shape = std::vector<std::int64_t>;

/// A symbolic value of a graph. It holds no data, and is cheap to copy.
struct Tensor {
  /// An extent that each call decides.
  static constexpr std::int64_t Dynamic = -1;

  Tensor() = default;
  explicit Tensor(Shape extents) : shape(std::move(extents)) {}
  Tensor(Shape extents, DType element) : shape(std::move(extents)), dtype(element) {}

  Shape shape;
  /// If empty, the operation that uses the value decides, or else the policy.
  std::optional<DType> dtype;
  /// The operation that makes the value; none in a specialization.
  std::shared_ptr<Operation> def;
  /// Which of that operation's results this is.
  std::size_t result = 0;
};

}  // namespace Mln::Sdk
