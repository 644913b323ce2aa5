#include <mlrt/joined_context.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include "mlrt/graphrt/errors.hpp"

namespace M {
namespace {

using Transfer = CallLog::Operation::Kind;

std::int32_t integer_of(const Buffer& scalar) {
  std::int32_t value = 0;
  scalar.read(0, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
  return value;
}

}  // namespace

class JoinedContext::Part {
 public:
  explicit Part(const Program& program)
      : context(program),
        device(&program.device()),
        shared(program.activations_on()),
        is_host(device->can_bind(Buffer::allocate(1))) {}

  /// Whether a state may stay in `buffer`.
  [[nodiscard]] bool suits(const Buffer& buffer) const {
    return (shared != nullptr ? shared : device)->can_bind(buffer);
  }

  [[nodiscard]] Buffer allocate(std::size_t size, MemoryKind kind) const {
    if (shared == nullptr) return device->allocate(size, kind);
    Buffer buffer = shared->allocate(size, MemoryKind::HostVisible);
    if (kind == MemoryKind::Zeroed) std::ranges::fill(buffer.mutable_bytes(), 0);
    return buffer;
  }

  void upload(const Buffer& source, const Buffer& target) const {
    logged(Transfer::Upload, source.size(), [&] { target.write(0, source.bytes()); });
  }

  void download(const Buffer& source, const Buffer& target) const {
    logged(Transfer::Download, source.size(), [&] { source.read(0, target.mutable_bytes()); });
  }

  void copy_within(const Buffer& source, const Buffer& target) {
    if (!queue_) queue_ = device->create_queue();
    if (!commands_) commands_ = device->create_command_buffer();
    commands_->reset();
    commands_->copy({&source}, {&target});
    commands_->finish();
    const auto timeline = device->create_timeline();
    const TimePoint done{timeline.get(), 1};
    queue_->submit({.commands = commands_.get(), .signals = {&done, 1}});
    timeline->wait(done.value);
  }

  ExecutionContext context;  // keeps the devices alive
  Device* device;
  Device* shared;
  bool is_host;
  CallLog* log = nullptr;
  std::int64_t nanoseconds = 0;

 private:
  template <typename Work>
  void logged(Transfer kind, std::size_t bytes, const Work& work) const {
    if (log == nullptr || bytes == 0) return work();
    const std::int64_t start_ns = host_time_ns();
    work();
    log->operations.push_back(
        {.kind = kind, .time_ns = start_ns, .bytes = bytes, .end_ns = host_time_ns()});
  }

  std::unique_ptr<CommandBuffer> commands_;
  std::unique_ptr<Queue> queue_;
};

JoinedContext::JoinedContext(std::span<const Program> parts) {
  parts_.reserve(parts.size());
  for (const Program& program : parts) parts_.emplace_back(program);
}

JoinedContext::JoinedContext(JoinedContext&&) noexcept = default;
JoinedContext& JoinedContext::operator=(JoinedContext&&) noexcept = default;
JoinedContext::~JoinedContext() = default;

std::vector<Tensor> JoinedContext::invoke(std::span<const Stage> stages,
                                          std::span<const Argument> arguments, std::size_t results,
                                          const Cancellation* cancellation) {
  // Of each value: the original, and then the copies that transfers have made.
  std::vector<std::vector<Argument>> values(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) values[i] = {arguments[i]};
  for (const Stage& stage : stages) values.resize(values.size() + stage.results.size());
  std::vector<const Stage*> last_users(values.size());
  for (const Stage& stage : stages) {
    for (const Stage::Input& input : stage.inputs) last_users.at(input.value) = &stage;
  }

  const auto fetch = [&](const Stage::Input& input, Part& part) -> Argument {
    std::vector<Argument>& copies = values[input.value];
    if (!std::holds_alternative<Tensor>(copies.at(0))) return copies[0];
    const Tensor original = std::get<Tensor>(copies[0]);
    if (input.by_value) return integer_of(copy_to_host(original.buffer()));
    for (const Argument& copy : copies) {
      const Buffer& buffer = std::get<Tensor>(copy).buffer();
      if (part.is_host ? buffer.is_host_visible() : part.device->can_bind(buffer)) return copy;
    }
    return copies.emplace_back(
        Tensor(transfer(original.buffer(), part), original.dtype(), original.shape()));
  };

  for (Part& part : parts_) part.nanoseconds = 0;
  for (const Stage& stage : stages) {
    Part& part = parts_.at(stage.part);
    const std::int64_t start_ns = host_time_ns();
    std::vector<Argument> given;
    given.reserve(stage.inputs.size());
    for (const Stage::Input& input : stage.inputs) given.push_back(fetch(input, part));
    std::vector<Tensor> made = part.context.invoke(stage.function, given, cancellation);
    if (made.size() != stage.results.size()) GraphRT::raise_failed("a stage has other results");
    for (std::size_t i = 0; i < made.size(); ++i) {
      values.at(stage.results[i]) = {std::move(made[i])};
    }
    for (const auto& [value, by_value] : stage.inputs) {
      if (last_users[value] == &stage && value >= arguments.size() + results) values[value].clear();
    }
    part.nanoseconds += host_time_ns() - start_ns;
  }

  std::vector<Tensor> tensors;
  tensors.reserve(results);
  for (std::size_t i = 0; i < results; ++i) {
    tensors.push_back(std::get<Tensor>(values.at(arguments.size() + i).at(0)));
  }
  return tensors;
}

std::vector<Tensor> JoinedContext::invoke(FunctionId function, std::span<Argument> arguments,
                                          const Cancellation* cancellation) {
  Part& part = parts_.front();
  for (Argument& argument : arguments) {
    auto* tensor = std::get_if<Tensor>(&argument);
    if (part.is_host || tensor == nullptr || part.device->can_bind(tensor->buffer())) continue;
    *tensor = {transfer(tensor->buffer(), part), tensor->dtype(), tensor->shape()};
  }
  return part.context.invoke(function, arguments, cancellation);
}

Buffer JoinedContext::place(StateBuffer& state, std::size_t part_index, bool will_change) {
  Part& part = parts_.at(part_index);
  if ((part.is_host && part.shared == nullptr) || state.is_pinned()) return state.on_host();
  std::optional<Buffer> bytes = state.current();
  if (!bytes || !part.suits(*bytes)) {
    const Buffer moved =
        part.allocate(state.size(), bytes ? MemoryKind::Device : MemoryKind::Zeroed);
    // A copy on a lost device is no loss if the state's home is as new.
    if (bytes && owner_of(*bytes) == nullptr) bytes = state.on_host();
    if (bytes) part.upload(bytes->is_host_visible() ? *bytes : copy_to_host(*bytes), moved);
    state.keep_copy(moved);
    bytes = moved;
  }
  if (will_change) state.change_copy();
  return *bytes;
}

JoinedContext::Part* JoinedContext::owner_of(const Buffer& buffer) {
  if (buffer.is_host_visible()) return nullptr;
  const auto owner =
      std::ranges::find_if(parts_, [&](const Part& part) { return part.device->can_bind(buffer); });
  return owner != parts_.end() ? &*owner : nullptr;
}

Buffer JoinedContext::transfer(const Buffer& source, Part& part) {
  Buffer on_host = source.is_host_visible() ? source : copy_to_host(source);
  if (part.is_host) return on_host;
  Buffer target = part.allocate(source.size(), MemoryKind::Device);
  part.upload(on_host, target);
  return target;
}

Buffer JoinedContext::copy_to_host(const Buffer& source) {
  Buffer target = Buffer::allocate(source.size());
  copy(source, target);
  return target;
}

void JoinedContext::copy(const Buffer& source, const Buffer& target) {
  Part* from = owner_of(source);
  Part* to = owner_of(target);
  if (from != nullptr && from == to) return from->copy_within(source, target);
  if (target.is_host_visible()) {
    return from != nullptr ? from->download(source, target)
                           : source.read(0, target.mutable_bytes());
  }
  const Buffer on_host = source.is_host_visible() ? source : copy_to_host(source);
  to != nullptr ? to->upload(on_host, target) : target.write(0, on_host.bytes());
}

void JoinedContext::set_logs(std::span<CallLog> logs) noexcept {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].log = i < logs.size() ? &logs[i] : nullptr;
    parts_[i].context.set_log(parts_[i].log);
  }
}

std::int64_t JoinedContext::last_nanoseconds(std::size_t part) const {
  return parts_.at(part).nanoseconds;
}

}  // namespace M
