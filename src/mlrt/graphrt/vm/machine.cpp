#include "mlrt/graphrt/vm/machine.hpp"

#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {
namespace {

/// Each level takes some hundred bytes of the host's stack.
constexpr std::size_t kMaxCallDepth = 256;

Value read(const Frame& frame, char type, std::uint16_t index) {
  if (type == 'r') return {0, frame.refs[index]};
  return {type == 'I' ? frame.get<std::uint64_t>(index) : frame.get<std::uint32_t>(index), {}};
}

void write(const Frame& frame, char type, std::uint16_t index, const Value& value) {
  if (type == 'r') {
    frame.refs[index] = value.object;
  } else if (type == 'I') {
    frame.set(index, value.bits);
  } else {
    frame.set(index, static_cast<std::uint32_t>(value.bits));
  }
}

}  // namespace

void raise_wrong_type(const Object* object, std::string_view expected) {
  raise_failed(Mln::message("it used {} as a {}", object ? object->type() : "null", expected));
}

/// A call in progress. However it ends, it lets go of what its registers hold.
class Machine::Activation {
 public:
  Activation(Machine& machine, const Function& function) : frame_(enter(machine, function)) {}
  ~Activation() {
    for (auto& ref : std::span(frame_.refs, frame_.function.ref_registers)) ref = {};
    --frame_.machine.depth_;
  }
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;

  void set_argument(std::size_t index, const Value& value) const {
    const Function& function = frame_.function;
    write(frame_, function.argument_types[index], function.argument_registers[index], value);
  }

  void run() {
    for (const auto* next = frame_.function.instructions.data(); next != nullptr;) {
      next = next->run(frame_, next);
    }
  }

  [[nodiscard]] Value result(std::size_t index) const {
    return read(frame_, frame_.function.result_types[index],
                frame_.machine.returned_registers_[index]);
  }

 private:
  static Frame enter(Machine& machine, const Function& function) {
    if (machine.depth_ == kMaxCallDepth) {
      raise_failed(Mln::message("its calls nest more than {} deep", kMaxCallDepth));
    }
    if (machine.cancellation_ != nullptr) machine.cancellation_->raise_if_requested();
    if (machine.depth_ == machine.stack_.size()) machine.stack_.emplace_back();
    auto& [words, refs] = machine.stack_[machine.depth_];
    if (words.size() < function.word_registers) words.resize(function.word_registers);
    if (refs.size() < function.ref_registers) refs.resize(function.ref_registers);
    ++machine.depth_;
    return {machine, function, function.operands.data(), words.data(), refs.data()};
  }

  Frame frame_;
};

Machine::Machine(const Module& module, const Buffer& bytecode, Host& host)
    : module_(module),
      host_(host),
      global_bytes_(Buffer::zeroed(module.file.global_bytes)),
      global_refs_(module.file.global_refs) {
  const auto owner = std::make_shared<Buffer>(bytecode);
  for (const auto bytes : module.file.constants) {
    constants_.push_back(make<Bytes>(Buffer::wrap_read_only(bytes, owner)));
  }
}

std::vector<Value> Machine::call(const Function& function, std::span<const Value> arguments,
                                 const Cancellation* cancellation) {
  cancellation_ = cancellation;
  Activation callee(*this, function);
  for (std::size_t i = 0; i < arguments.size(); ++i) callee.set_argument(i, arguments[i]);
  callee.run();
  std::vector<Value> results(function.result_types.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = callee.result(i);
  return results;
}

Ref<Object>& Machine::global_ref(std::uint32_t index) {
  if (index >= global_refs_.size()) raise_failed("it used a global that does not exist");
  return global_refs_[index];
}

const Instruction* Machine::jump(Frame& frame, const Instruction* instruction) {
  if (const Cancellation* cancellation = frame.machine.cancellation_) {
    cancellation->raise_if_requested();
  }
  return &frame.function.instructions[instruction->target];
}

const Instruction* Machine::jump_unless_equal(Frame& frame, const Instruction* instruction) {
  const std::uint16_t* operands = frame.operands + instruction->operands;
  if (frame.get<std::uint32_t>(operands[0]) == operands[1]) return instruction + 1;
  return &frame.function.instructions[instruction->target];
}

const Instruction* Machine::call_function(Frame& frame, const Instruction* instruction) {
  const Function& function = frame.machine.module_.functions[instruction->target];
  const std::uint16_t* registers = frame.operands + instruction->operands;
  Activation callee(frame.machine, function);
  for (std::size_t i = 0; i < function.argument_types.size(); ++i) {
    callee.set_argument(i, read(frame, function.argument_types[i], *registers++));
  }
  callee.run();
  for (std::size_t i = 0; i < function.result_types.size(); ++i) {
    write(frame, function.result_types[i], *registers++, callee.result(i));
  }
  return instruction + 1;
}

const Instruction* Machine::return_values(Frame& frame, const Instruction* instruction) {
  frame.machine.returned_registers_ = frame.operands + instruction->operands;
  return nullptr;
}

const Instruction* Machine::fail(Frame& frame, const Instruction* instruction) {
  raise_failed(frame.function.messages[instruction->target]);
}

}  // namespace M::GraphRT
