// An input is a `.vmfb`. The decoder promises that running it needs no check of a register, an
// operand or a branch, so each instruction of the VM's own is run once. Calls are not, and so no
// device code is ever loaded.

#include <algorithm>
#include <memory>
#include <unordered_set>
#include <vector>

#include <mlrt/driver.hpp>

#include "fuzz/harness.hpp"
#include "mlrt/graphrt/dispatch_paths.hpp"
#include "mlrt/graphrt/hal/primitives.hpp"
#include "mlrt/graphrt/user/imports.hpp"
#include "mlrt/graphrt/vm/decoder.hpp"
#include "mlrt/graphrt/vm/operations.hpp"

namespace Fuzz {
namespace {

using namespace M::GraphRT;

/// Throwing is slow.
constexpr int kMostFailures = 4;
/// An instruction that allocates may ask for any amount, so no register keeps more than these bits.
constexpr std::uint32_t kSizeMask = 0xFF;

class Rig {
 public:
  Rig() {
    primitives_.user_handler = call_user_import;
    const auto operations = std::make_unique<Operations>();
    add_scalar_operations(*operations);
    add_storage_operations(*operations);
    for (int opcode = 0; opcode < 256; ++opcode) {
      runnable_.insert({operations->core[opcode].handler, operations->f32[opcode].handler});
    }
    constexpr std::uint8_t kListResize = 21;
    constexpr std::uint8_t kListSetRef = 27;
    constexpr std::uint8_t kBufferAllocate = 108;
    allocating_ = {operations->core[kListResize].handler,
                   operations->core[kBufferAllocate].handler};
    // A list that holds itself is never freed.
    runnable_.erase(operations->core[kListSetRef].handler);
  }

  void check(Bytes bytecode) {
    for (const std::string_view path : read_dispatch_paths(bytecode)) touch(path);
    const auto module =
        accepted([&] { return decode_module(bytecode, primitives_); }, {3300, 3301, 3302});
    if (!module) return;
    touch_texts(*module);
    accepted([&] { return bind_user_imports(*module, {}); }, {3302});
    static_cast<void>(Hal::dispatch_tags(*module));
    if (module->file.global_refs > UINT16_MAX) return;  // Slow to make.
    Machine machine(*module, M::Buffer::wrap_read_only(bytecode, nullptr), host_);
    int failures = 0;
    for (const Function& function : module->functions) run(machine, function, failures);
  }

 private:
  static void touch_texts(const Module& module) {
    for (const Bytes constant : module.file.constants) touch(constant);
    for (const auto& exported : module.file.exports) touch(exported.name);
    for (const auto& import : module.file.imports) touch(import.name);
    for (const auto& function : module.file.functions) touch(function.declaration);
    for (const Function& function : module.functions) {
      for (const std::string_view message : function.messages) touch(message);
    }
  }

  /// In the order of the code, with no more registers than `function` asks for.
  void run(Machine& machine, const Function& function, int& failures) const {
    std::vector<std::uint32_t> words(function.word_registers);
    std::vector<Ref<Object>> refs(function.ref_registers);
    Frame frame{machine, function, function.operands.data(), words.data(), refs.data()};
    for (const Instruction& instruction : function.instructions) {
      require(instruction.operands <= function.operands.size(), "operands lie in their table");
      if (failures == kMostFailures || !runnable_.contains(instruction.run)) continue;
      if (allocating_.contains(instruction.run)) shrink_sizes(frame, instruction);
      const auto next = accepted([&] { return instruction.run(frame, &instruction); });
      if (!next) ++failures;
      require(!next ||
                  (*next >= function.instructions.data() && *next <= &function.instructions.back()),
              "an instruction leads to another of its function");
    }
  }

  static void shrink_sizes(const Frame& frame, const Instruction& instruction) {
    const std::span words(frame.words, frame.function.word_registers);
    const std::uint16_t* operands = frame.operands + instruction.operands;
    for (const std::size_t index : {+operands[0], +operands[1]}) {
      if (index < words.size()) words[index] &= kSizeMask;
      if (index + 1 < words.size()) words[index + 1] = 0;
    }
  }

  PrimitiveRegistry primitives_ = Hal::all_primitives();
  std::unordered_set<Handler> runnable_{Machine::jump, Machine::jump_unless_equal};
  std::unordered_set<Handler> allocating_;
  SharedResources resources_{M::DriverRegistry().open("local-sync://"), {}};
  Host host_{resources_};
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static Rig rig;
  rig.check({data, size});
  return 0;
}

}  // namespace Fuzz
