#pragma once

#include <cstring>
#include <deque>
#include <span>
#include <vector>

#include <asyncrt/cancellation.hpp>

#include "mlrt/graphrt/vm/module.hpp"
#include "mlrt/graphrt/vm/object.hpp"

namespace M::GraphRT {

class Host;
class Machine;

/// One call's registers. The decoder has checked every index into them.
struct Frame {
  Machine& machine;
  const Function& function;
  const std::uint16_t* operands;
  std::uint32_t* words;
  Ref<Object>* refs;

  template <typename T>
  [[nodiscard]] T get(std::uint16_t index) const {
    T value;
    std::memcpy(&value, words + index, sizeof value);
    return value;
  }

  template <typename T>
  void set(std::uint16_t index, T value) const {
    std::memcpy(words + index, &value, sizeof value);
  }
};

/// An argument or a result: `bits` for a scalar, `object` for a reference.
struct Value {
  std::uint64_t bits = 0;
  Ref<Object> object;
};

/// The state of a module in one execution context, and the loop that runs its functions.
class Machine {
 public:
  /// `module` was decoded from `bytecode`. The VM knows nothing of `host`, but hands it to the
  /// primitives that ask for it.
  Machine(const Module& module, const Buffer& bytecode, Host& host);

  /// `arguments` match the function's signature. `cancellation` is checked at every branch.
  [[nodiscard]] std::vector<Value> call(const Function& function, std::span<const Value> arguments,
                                        const Cancellation* cancellation);

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] Host& host() const { return host_; }
  [[nodiscard]] Bytes& constant(std::uint32_t index) const { return *constants_[index]; }
  [[nodiscard]] const Buffer& global_bytes() const { return global_bytes_; }
  [[nodiscard]] Ref<Object>& global_ref(std::uint32_t index);

  // The handlers of control flow.

  /// To `target`.
  static const Instruction* jump(Frame& frame, const Instruction* instruction);
  /// To `target`, unless the first operand, an i32 register, equals the second, a number.
  static const Instruction* jump_unless_equal(Frame& frame, const Instruction* instruction);
  /// Of function `target`.
  static const Instruction* call_function(Frame& frame, const Instruction* instruction);
  static const Instruction* return_values(Frame& frame, const Instruction* instruction);
  /// With message `target`.
  static const Instruction* fail(Frame& frame, const Instruction* instruction);

 private:
  class Activation;
  struct Registers {
    std::vector<std::uint32_t> words;
    std::vector<Ref<Object>> refs;
  };

  const Module& module_;
  Host& host_;
  std::vector<Ref<Bytes>> constants_;
  Buffer global_bytes_;
  std::vector<Ref<Object>> global_refs_;
  /// By call depth, and kept between calls.
  std::deque<Registers> stack_;
  std::size_t depth_ = 0;
  const std::uint16_t* returned_registers_ = nullptr;
  const Cancellation* cancellation_ = nullptr;
};

}  // namespace M::GraphRT
