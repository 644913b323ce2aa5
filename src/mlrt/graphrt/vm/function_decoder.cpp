// The bytecode folds two things into its instructions that are spelled out here, to keep handlers
// simple: a branch's block arguments become copies before a jump, and a reference's last use, which
// the bytecode flags as a move, is followed by an instruction that clears its register.

#include "mlrt/graphrt/vm/function_decoder.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {
namespace {

enum Opcode : std::uint8_t {
  kCopyWord = 24,  // Of the f32 extension, where it is a bit cast.
  kNullRef = 16,
  kBranch = 86,
  kConditionalBranch = 87,
  kCall = 88,
  kCallVariadic = 89,
  kReturn = 90,
  kFail = 91,
  kYield = 93,
  kTrace = 94,
  kPrint = 95,
  kConditionalBreak = 96,
  kBreak = 97,
  kBlock = 121,
  kBranchTable = 131,
  kBufferHash = 132,
  kDiscardRefs = 133,
  kCopyRef = 134,
  kCallYieldable = 135,
  kCallVariadicYieldable = 136,
  kF32Prefix = 224,
  kF64Prefix = 225,
};

constexpr std::uint16_t kRefBit = 0x8000;
constexpr std::uint16_t kMoveBit = 0x4000;
constexpr std::uint16_t kRefIndexMask = 0x3FFF;
constexpr std::uint32_t kImportBit = 0x80000000;

void require(bool holds, std::string_view otherwise) {
  if (!holds) raise_malformed(otherwise);
}

/// Reads little-endian fields from the front of some bytes.
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] bool at_end() const { return position_ == bytes_.size(); }

  std::span<const std::uint8_t> take(std::size_t size) {
    require(size <= bytes_.size() - position_, "an instruction lacks an operand");
    return bytes_.subspan(std::exchange(position_, position_ + size), size);
  }

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::uint16_t entry() { return read<std::uint16_t>(); }

  /// An aligned count, then as many groups of `width` 16-bit entries.
  Reader list(std::size_t width = 1) {
    take(position_ % 2);
    return Reader(take(entry() * width * 2));
  }

  [[nodiscard]] std::size_t entries_left() const { return (bytes_.size() - position_) / 2; }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t position_ = 0;
};

class FunctionDecoder {
 public:
  FunctionDecoder(Module& module, std::size_t index, const Operations& operations,
                  std::span<const Native* const> imports)
      : module_(module),
        function_(module.functions[index]),
        operations_(operations),
        imports_(imports),
        code_(module.file.functions[index].code) {}

  void decode() {
    while (!code_.at_end()) decode_instruction();
    require(!function_.instructions.empty() && is_terminator(function_.instructions.back().run),
            "a function does not end");
    for (const std::size_t jump : block_jumps_) {
      std::uint32_t& target = function_.instructions[jump].target;
      const auto block = blocks_.find(target);
      require(block != blocks_.end() && block->second < function_.instructions.size(),
              "a branch does not lead to a block");
      target = block->second;
    }
    function_.instructions.shrink_to_fit();
    function_.operands.shrink_to_fit();
  }

 private:
  /// A branch to the block at byte `target`, with pairs of source and destination registers.
  struct Edge {
    std::uint32_t target;
    Reader copies;
  };

  static bool is_terminator(Handler handler) {
    return handler == Machine::jump || handler == Machine::return_values ||
           handler == Machine::fail;
  }

  void decode_instruction() {
    const std::size_t position = code_.position();
    switch (const auto opcode = code_.read<std::uint8_t>()) {
      case kBlock:
        blocks_[position] = function_.instructions.size();
        return;
      case kBranch:
      case kYield:  // Nothing else would run on this thread.
        return emit_edge(read_edge());
      case kConditionalBranch:
      case kBranchTable:
        return decode_multiway_branch(opcode == kBranchTable);
      case kCall:
      case kCallVariadic:
      case kCallYieldable:
      case kCallVariadicYieldable:
        return decode_call(opcode == kCallVariadic || opcode == kCallVariadicYieldable,
                           opcode == kCallYieldable || opcode == kCallVariadicYieldable);
      case kReturn:
        begin(Machine::return_values);
        add_list(function_.result_types, code_.list());
        moved_.clear();
        return;
      case kFail:
        return decode_fail();
      case kDiscardRefs:
        for (Reader refs = code_.list(); !refs.at_end();) emit_clear(refs.entry());
        return;
      case kF32Prefix:
        return decode_operation(operations_.f32[code_.read<std::uint8_t>()]);
      case kF64Prefix:
        raise_unsupported("f64 scalars");
      case kTrace:
        raise_unsupported("`vm.trace`");
      case kPrint:
        raise_unsupported("`vm.print`");
      case kConditionalBreak:
      case kBreak:
        raise_unsupported("`vm.break`");
      case kBufferHash:
        raise_unsupported("`vm.buffer.hash`");
      default:
        return decode_operation(operations_.core[opcode]);
    }
  }

  void decode_operation(const Native& operation) {
    require(operation.handler != nullptr, "an opcode is unknown");
    begin(operation.handler);
    const std::string& types = operation.argument_types;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (types[i] == 'C') {
        Reader registers = code_.list();
        function_.operands.push_back(registers.entries_left());
        while (!registers.at_end()) add_argument(types[i + 1], registers.entry());
        i += 2;
      } else if (std::string_view("iIfr").find(types[i]) != std::string_view::npos) {
        add_argument(types[i], code_.entry());
      } else {
        add_immediate(types[i]);
      }
    }
    for (const char type : operation.result_types) add_result(type, code_.entry());
    clear_moved();
  }

  void decode_call(bool is_variadic, bool is_yieldable) {
    const auto callee = code_.read<std::uint32_t>();
    Reader counts = is_variadic ? code_.list() : Reader({});
    Reader arguments = code_.list();
    const std::uint32_t resume = is_yieldable ? code_.read<std::uint32_t>() : 0;
    Reader results = code_.list();

    std::string_view argument_types;
    std::string_view result_types;
    if ((callee & kImportBit) != 0) {
      require((callee ^ kImportBit) < imports_.size(), "a call names no import");
      const Native& primitive = *imports_[callee ^ kImportBit];
      begin(primitive.handler, primitive.target);
      argument_types = primitive.argument_types;
      result_types = primitive.result_types;
    } else {
      require(callee < module_.functions.size(), "a call names no function");
      begin(Machine::call_function, callee);
      argument_types = module_.functions[callee].argument_types;
      result_types = module_.functions[callee].result_types;
    }

    // A variadic call has a count for every parameter, though it matters only for a group.
    for (std::size_t i = 0; i < argument_types.size(); ++i) {
      const std::uint16_t count = is_variadic ? counts.entry() : 0;
      if (argument_types[i] != 'C') {
        add_argument(argument_types[i], arguments.entry());
        continue;
      }
      const std::string_view group =
          argument_types.substr(i + 1, argument_types.find('D', i) - i - 1);
      function_.operands.push_back(count);
      for (std::size_t repeat = 0; repeat < count; ++repeat) {
        for (const char type : group) add_argument(type, arguments.entry());
      }
      i += group.size() + 1;
    }
    for (const char type : result_types) add_result(type, results.entry());
    require(arguments.at_end() && results.at_end(), "a call has too many operands");
    clear_moved();
    if (is_yieldable) emit_edge({resume, Reader({})});
  }

  /// A conditional branch is a table whose default is the true edge, and whose case 0 the false.
  void decode_multiway_branch(bool is_table) {
    const std::uint16_t selector = code_.entry();
    const Edge otherwise = read_edge();
    const std::uint16_t cases = is_table ? code_.entry() : 1;
    check_register('i', selector);
    for (std::uint16_t value = 0; value < cases; ++value) {
      const std::size_t test = function_.instructions.size();
      begin(Machine::jump_unless_equal);
      function_.operands.insert(function_.operands.end(), {selector, value});
      emit_edge(read_edge());
      function_.instructions[test].target = function_.instructions.size();
    }
    emit_edge(otherwise);
  }

  void decode_fail() {
    check_register('i', code_.entry());
    const auto text = code_.take(code_.entry());
    begin(Machine::fail, function_.messages.size());
    function_.messages.emplace_back(reinterpret_cast<const char*>(text.data()), text.size());
  }

  Edge read_edge() { return {code_.read<std::uint32_t>(), code_.list(2)}; }

  /// The compiler has ordered the copies so that none overwrites the source of a later one.
  void emit_edge(Edge edge) {
    while (!edge.copies.at_end()) {
      const std::uint16_t source = edge.copies.entry();
      const char type = (source & kRefBit) != 0 ? 'r' : 'i';
      begin((type == 'r' ? operations_.core[kCopyRef] : operations_.f32[kCopyWord]).handler);
      add_argument(type, source);
      add_result(type, edge.copies.entry());
      clear_moved();
    }
    block_jumps_.push_back(function_.instructions.size());
    begin(Machine::jump, edge.target);
  }

  void emit_clear(std::uint16_t ref) {
    begin(operations_.core[kNullRef].handler);
    function_.operands.push_back(check_register('r', ref));
  }

  void clear_moved() {
    for (const std::uint16_t index : moved_) emit_clear(index | kRefBit);
    moved_.clear();
  }

  void begin(Handler handler, std::uint32_t target = 0) {
    const auto operands = static_cast<std::uint32_t>(function_.operands.size());
    function_.instructions.push_back({handler, operands, target});
  }

  /// Returns the register's index in its bank.
  std::uint16_t check_register(char type, std::uint16_t encoded) const {
    const bool is_ref = (encoded & kRefBit) != 0;
    const std::uint16_t index = is_ref ? encoded & kRefIndexMask : encoded;
    const std::size_t bank = is_ref ? function_.ref_registers : function_.word_registers;
    require(is_ref == (type == 'r') && Mln::in_bounds(index, type == 'I' ? 2 : 1, bank),
            "an instruction names a wrong register");
    return index;
  }

  void add_argument(char type, std::uint16_t encoded) {
    function_.operands.push_back(check_register(type, encoded));
    if (type == 'r' && (encoded & kMoveBit) != 0) moved_.push_back(function_.operands.back());
  }

  void add_result(char type, std::uint16_t encoded) {
    function_.operands.push_back(check_register(type, encoded));
    if (type == 'r') std::erase(moved_, function_.operands.back());
  }

  void add_list(std::string_view types, Reader registers) {
    for (const char type : types) add_argument(type, registers.entry());
    require(registers.at_end(), "a function returns too many values");
  }

  void add_immediate(char type) {
    const auto bytes = code_.take(type == 'N' ? 8 : 4);
    for (Reader entries(bytes); !entries.at_end();) function_.operands.push_back(entries.entry());

    const auto index = Reader(bytes).read<std::uint32_t>();
    const BytecodeFile& file = module_.file;
    if (type == 'c') require(index < file.constants.size(), "a constant does not exist");
    if (type == 'R') require(index < file.global_refs, "a global does not exist");
    if (type == 'g' || type == 'G') {
      require(Mln::in_bounds(index, type == 'G' ? 8 : 4, file.global_bytes),
              "a global does not exist");
    }
  }

  const Module& module_;
  Function& function_;
  const Operations& operations_;
  std::span<const Native* const> imports_;
  Reader code_;
  /// From the byte at which a block starts to its first instruction.
  std::unordered_map<std::size_t, std::uint32_t> blocks_;
  /// The instructions whose target is still a byte.
  std::vector<std::size_t> block_jumps_;
  /// The references of which the current instruction is the last use.
  std::vector<std::uint16_t> moved_;
};

}  // namespace

void decode_function(Module& module, std::size_t index, const Operations& operations,
                     std::span<const Native* const> imports) {
  FunctionDecoder(module, index, operations, imports).decode();
}

}  // namespace M::GraphRT
