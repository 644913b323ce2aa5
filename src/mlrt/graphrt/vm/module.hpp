#pragma once

// A module after decoding: verified, bound to its primitives, and never changed again.
//
// A signature has a letter for each value: `i` i32, `I` i64, `f` f32, `r` reference, and `C...D`
// around a group that repeats. The VM's own operations also have operands that are not registers;
// `native.hpp` gives their letters.

#include <cstdint>
#include <string_view>
#include <vector>

#include "mlrt/graphrt/vm/bytecode_file.hpp"

namespace M::GraphRT {

struct Frame;
struct Instruction;

/// Runs `instruction`, and returns the next one, or null after a return.
using Handler = const Instruction* (*)(Frame& frame, const Instruction* instruction);

struct Instruction {
  Handler run;
  /// Where in `Function::operands` its operands start, followed by its results. A register takes
  /// one entry, a 32-bit immediate two, and a repeated group starts with its count.
  std::uint32_t operands;
  /// For control flow: an instruction, a function, a user's import or a message.
  std::uint32_t target;
};

struct Function {
  std::string_view argument_types;
  std::string_view result_types;
  /// Where each argument is on entry.
  std::vector<std::uint16_t> argument_registers;
  /// i32 and f32 take one word, and i64 two.
  std::size_t word_registers = 0;
  std::size_t ref_registers = 0;
  std::vector<Instruction> instructions;
  std::vector<std::uint16_t> operands;
  std::vector<std::string_view> messages;
};

/// An import that is not GraphRT's own. Its last arguments and all its results are references.
struct UserImport {
  std::string_view name;
  std::string_view argument_types;
  std::size_t results;
};

struct Module {
  BytecodeFile file;
  /// In the order of `file.functions`.
  std::vector<Function> functions;
  std::vector<UserImport> user_imports;
};

}  // namespace M::GraphRT
