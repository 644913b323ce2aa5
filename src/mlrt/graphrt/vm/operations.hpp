#pragma once

// The VM's operations other than control flow, under the opcodes of IREE's
// `vm/bytecode/isa/isa.json`. Each is encoded as its arguments and then its result.

#include <array>

#include "mlrt/graphrt/vm/native.hpp"

namespace M::GraphRT {

/// An opcode that is not supported has no handler.
class OperationTable {
 public:
  template <typename Lambda>
  void add(std::uint8_t opcode, Lambda lambda) {
    set(opcode, native(lambda));
  }

  template <auto Function>
  void add(std::uint8_t opcode) {
    set(opcode, native<Function>());
  }

  [[nodiscard]] const Native& operator[](std::uint8_t opcode) const { return entries_[opcode]; }

 private:
  [[gnu::noinline]] void set(std::uint8_t opcode, Native operation) {
    entries_[opcode] = std::move(operation);
  }

  std::array<Native, 256> entries_;
};

struct Operations {
  OperationTable core;
  OperationTable f32;  ///< After the prefix of the f32 extension.
};

/// Constants, arithmetic, comparisons, conversions and selection.
void add_scalar_operations(Operations& operations);

/// Globals, references, lists and byte buffers.
void add_storage_operations(Operations& operations);

}  // namespace M::GraphRT
