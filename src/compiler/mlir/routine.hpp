#pragma once

#include "compiler/mlir/index.hpp"
#include "compiler/mlir/primitive_calls.hpp"

namespace Mln::Compiler::Mlir {

/// Elements in a routine's memory, in row-major order from `offset` on.
struct Array {
  Ssa memory;
  DType dtype;
  Indices extents;
  Index offset = 0;
};

/// One dispatch of plain loops, loads and stores, for work in which each step needs the one before.
/// `linalg` cannot say that, and a loop in the VM would pay for a dispatch at every step.
///
/// Name the operands first, and then `run` it once. No place is checked.
class Routine {
 public:
  explicit Routine(PrimitiveCalls& primitives);
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;

  /// Where arithmetic goes.
  [[nodiscard]] Block& block() { return block_; }

  [[nodiscard]] Target target() const { return primitives_->target(); }
  /// If so, a task is one thread of very many, and has no use for vectors.
  [[nodiscard]] bool is_on_gpu() const { return target() != Target::Cpu; }

  Array read(const TensorValue& x);
  /// The result, with no contents yet.
  Array create(const TensorType& type);
  /// The result, which is `x` changed in place: it must be `writable`.
  Array update(const TensorValue& x);
  /// A number of the caller's.
  Index pass(const Extent& extent);
  /// Keeps IREE from merging this call with an equal one that has another `serial`.
  void distinguish(std::int64_t serial);

  /// Calls `task` for each number below `tasks`, in parallel, and returns the result.
  TensorValue run(Block& caller, const Index& tasks, const std::function<void(const Index&)>& task);

  void loop(const Index& count, const std::function<void(const Index&)>& body);
  /// `step` gets the value so far, which starts as `initial`, and returns the next.
  Ssa fold(const Index& count, const Ssa& initial,
           const std::function<Ssa(const Index&, const Ssa&)>& step);
  void when(const Ssa& condition, const std::function<void()>& body);

  /// An element, or a vector of the `lanes` elements from `place` on.
  Ssa load(const Array& array, const Indices& place, std::int64_t lanes = 1);
  void store(const Ssa& value, const Array& array, const Indices& place);
  /// The element `value` in each of `lanes`.
  Ssa spread(const Ssa& value, std::int64_t lanes);

 private:
  Array bind(const TensorType& type, std::vector<Ssa>& bindings);
  Ssa address(const Array& array, const Indices& place);
  /// Writes `line`, and starts a new block: no value from before it is reused in place of a load.
  void write(const std::string& line);

  PrimitiveCalls* primitives_;
  Block block_{"r"};
  std::size_t blocks_ = 0;
  std::string text_;
  PrimitiveCall call_;
  /// The parameters behind `call_`.
  std::vector<Ssa> scalars_;
  std::vector<Ssa> inputs_;
  std::vector<Ssa> results_;
};

/// A tensor of `extents` for one operation to write into: a copy of `x`, or the scalar `x`
/// repeated.
///
/// No other tensor is safe to write into. IREE would overwrite a caller's input, and it lets two
/// operations write into one tensor if that is computed from constants.
TensorValue writable(Block& caller, PrimitiveCalls& primitives, const TensorValue& x,
                     Extents extents);

}  // namespace Mln::Compiler::Mlir
