#include <algorithm>

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/host.hpp"
#include "mlrt/graphrt/user/imports.hpp"
#include "mlrt/graphrt/user/running_primitive.hpp"
#include "mlrt/graphrt/values.hpp"

namespace M::GraphRT {
namespace {

/// A primitive's call as the graph sees it. Memory that the host cannot map goes through copies.
class PrimitiveStep final : public Step {
 public:
  PrimitiveStep(Host& host, const HostPrimitive& primitive, std::size_t results)
      : host_(host), primitive_(primitive), results_(results) {}

  /// The inputs first. `buffer` holds the memory of `tensor`, and is null for a scalar.
  void add_operand(Tensor tensor, Hal::DeviceBuffer* buffer) {
    tensors_.push_back(std::move(tensor));
    if (buffer != nullptr) held_.emplace_back(buffer);
  }

  [[nodiscard]] bool runs_on_host() const override { return true; }

  std::optional<std::uint64_t> advance() override {
    if (!running_) start();
    if (!running_->has_ended()) return std::nullopt;
    for (const auto& [staged, target] : staged_outputs_) copy_bytes(staged, target);
    return 0;
  }

  bool help() override { return running_ && running_->run_if_free(); }

  void abandon() override {
    if (!running_) return;
    running_->abandon();
    for (const auto& buffer : held_) host_.withdraw(*buffer);
  }

 private:
  void start() {
    if (const Cancellation* cancellation = host_.cancellation()) cancellation->raise_if_requested();
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Buffer remote = tensors_[i].buffer();
      if (remote.is_host_visible()) continue;
      const Buffer staged = Buffer::allocate(remote.size());
      if (i < tensors_.size() - results_) {
        remote.read(0, staged.mutable_bytes());
      } else {
        staged_outputs_.emplace_back(staged, remote);
      }
      tensors_[i] = {staged, tensors_[i].dtype(), tensors_[i].shape()};
    }
    running_ = std::make_shared<RunningPrimitive>(primitive_, std::move(tensors_), results_,
                                                  host_.mailbox(), host_.cancellation());
    running_->start();
  }

  Host& host_;
  const HostPrimitive& primitive_;
  std::size_t results_;
  std::vector<Tensor> tensors_;
  std::vector<Ref<Hal::DeviceBuffer>> held_;
  /// In host memory, and where each belongs.
  std::vector<std::pair<Buffer, Buffer>> staged_outputs_;
  std::shared_ptr<RunningPrimitive> running_;
};

bool is_fence(const Object* object) {
  return object == nullptr || &object->type() == &Hal::Fence::kType;
}

}  // namespace

const Instruction* call_user_import(Frame& frame, const Instruction* instruction) {
  Host& host = frame.machine.host();
  const UserImport& import = frame.machine.module().user_imports[instruction->target];
  const HostPrimitive& primitive = host.shared().primitive(instruction->target);
  const std::string_view types = import.argument_types;
  const std::uint16_t* arguments = frame.operands + instruction->operands;
  const std::uint16_t* results = arguments + types.size();
  const auto object = [&](std::size_t index) { return frame.refs[arguments[index]].get(); };

  Arity arity{types.size() - import.results, import.results};
  const bool has_fences = arity.inputs >= 2 &&
                          types.ends_with(std::string(arity.outputs + 2, 'r')) &&
                          is_fence(object(types.size() - 1));
  Ref<Hal::Fence> wait;
  Ref<Hal::Fence> signal = make<Hal::Fence>();
  if (has_fences) {
    arity.inputs -= 2;
    Cursor at = results - 2;
    wait = Operand<Hal::Fence*>::read(frame, at);
    signal = Operand<Hal::Fence*>::read(frame, at);
  }
  check_arity(primitive, arity);

  auto step = std::make_unique<PrimitiveStep>(host, primitive, arity.outputs);
  for (std::size_t i = 0; i < arity.inputs; ++i) {
    if (types[i] == 'r') {
      const auto& view = cast<Hal::BufferView>(object(i));
      step->add_operand(tensor_in(view.buffer->buffer, view), view.buffer.get());
    } else {
      const std::uint64_t bits = types[i] == 'I' ? frame.get<std::uint64_t>(arguments[i])
                                                 : frame.get<std::uint32_t>(arguments[i]);
      step->add_operand(scalar_tensor(bits, types[i]), nullptr);
    }
  }
  // A result may take the register of an argument, so none is written before all are read.
  std::vector<Ref<Hal::BufferView>> outputs;
  for (std::size_t i = 0; i < arity.outputs; ++i) {
    const auto& like = cast<Hal::BufferView>(object(arity.inputs + i));
    const CallSite site{reinterpret_cast<std::uintptr_t>(results + i)};
    const auto buffer = host.allocate_temporary(site, layout_of(like).bytes);
    step->add_operand(tensor_in(buffer->buffer, like), buffer.get());
    outputs.push_back(make<Hal::BufferView>(buffer, like.element_type, like.shape));
  }
  for (std::size_t i = 0; i < arity.outputs; ++i) frame.refs[results[i]] = outputs[i].get();

  host.schedule(std::move(step), wait.get(), signal.get());
  if (!has_fences) host.wait_for(*signal->milestone);
  return instruction + 1;
}

}  // namespace M::GraphRT
