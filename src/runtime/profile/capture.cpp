#include "runtime/profile/capture.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/profile/capture_format.hpp"

namespace Mln {
namespace {

using Ireeprof::bytes_of;
using Ireeprof::MemoryChange;
using Ireeprof::QueueOperation;
using Operation = M::CallLog::Operation;

/// The records of one device, gathered into a chunk for each type.
class Chunks {
 public:
  Chunks(std::uint32_t device, std::string name) : device_(device), name_(std::move(name)) {}

  template <typename Record>
  void add(const Record& record, std::string_view trailing = {}) {
    auto chunk = std::ranges::find(chunks_, Record::kContent, &Chunk::content);
    if (chunk == chunks_.end()) chunk = chunks_.insert(chunk, Chunk{Record::kContent});
    chunk->payload.append(bytes_of(record)).append(trailing);
  }

  /// Dispatch times are already on the host's clock, so a tick is a nanosecond of it.
  void add_clock_sample(std::uint64_t id) {
    const std::int64_t now = M::host_time_ns();
    add(Ireeprof::ClockSample{
        .device = device_, .id = id, .tick = now, .driver_ns = now, .bracket_ns = {now, now}});
  }

  /// In the order in which the types first came, so that nothing is used before it is defined.
  [[nodiscard]] std::string bytes() const {
    std::string all;
    for (const auto& [content, payload] : chunks_) {
      all += Ireeprof::record({.device = device_, .queue = 0}, content, name_, payload);
    }
    return all;
  }

 private:
  struct Chunk {
    std::string_view content;
    std::string payload{};
  };

  std::uint32_t device_;
  std::string name_;
  std::vector<Chunk> chunks_;
};

/// Turns the operations of one call into queue and memory events.
class CallEvents {
 public:
  CallEvents(Chunks& chunks, std::uint32_t device, std::uint64_t& last_id)
      : chunks_(chunks), device_(device), last_id_(last_id) {}

  /// Returns the id of its submission.
  std::uint64_t add(const Operation& operation) {
    const std::uint64_t id = ++last_id_;
    const auto queued = [&](QueueOperation type, std::uint64_t allocation = 0) {
      chunks_.add(Ireeprof::QueueEvent{.type = type,
                                       .id = id,
                                       .time_ns = operation.time_ns,
                                       .submission = id,
                                       .allocation = allocation,
                                       .device = device_,
                                       .bytes = operation.bytes});
    };
    switch (operation.kind) {
      case Operation::Kind::Execute:
        queued(QueueOperation::Execute);
        break;
      case Operation::Kind::Barrier:
        queued(QueueOperation::Barrier);
        break;
      case Operation::Kind::Read:
      case Operation::Kind::Upload:
        queued(QueueOperation::Read);
        break;
      case Operation::Kind::Download:
        queued(QueueOperation::Write);
        break;
      case Operation::Kind::Allocate:
        allocate(operation, id, true);
        queued(QueueOperation::Alloca, id);
        break;
      case Operation::Kind::AllocateAtOnce:
        allocate(operation, id, false);
        break;
      case Operation::Kind::Release:
        queued(QueueOperation::Dealloca, release(operation.buffer, operation.time_ns, id));
        break;
    }
    return id;
  }

  /// Ends the allocations that are left: the results, which now belong to the caller.
  void finish(std::int64_t time_ns) {
    while (!live_.empty()) release(live_.begin()->first, time_ns, 0);
  }

 private:
  void allocate(const Operation& operation, std::uint64_t id, bool is_queued) {
    release(operation.buffer, operation.time_ns, 0);  // An earlier one at that address is gone.
    const Ireeprof::MemoryEvent event{
        .type = is_queued ? MemoryChange::QueueAlloca : MemoryChange::BufferAllocate,
        .is_queued = is_queued,
        .id = id,
        .time_ns = operation.time_ns,
        .allocation = id,
        .submission = is_queued ? id : 0,
        .device = device_,
        .queue = is_queued ? 0 : Ireeprof::kNone,
        .bytes = operation.bytes,
        .alignment = M::kBufferAlignment};
    live_.emplace(operation.buffer, event);
    chunks_.add(event);
  }

  /// Returns the allocation's id, or 0 if this call did not make it.
  std::uint64_t release(std::uintptr_t buffer, std::int64_t time_ns, std::uint64_t submission) {
    const auto node = live_.extract(buffer);
    if (!node) return 0;
    Ireeprof::MemoryEvent& event = node.mapped();
    event.type = event.is_queued != 0 ? MemoryChange::QueueDealloca : MemoryChange::BufferFree;
    event.id = ++last_id_;
    event.time_ns = time_ns;
    event.submission = submission;
    chunks_.add(event);
    return event.allocation;
  }

  Chunks& chunks_;
  std::uint32_t device_;
  std::uint64_t& last_id_;
  std::map<std::uintptr_t, Ireeprof::MemoryEvent> live_;
};

void add_executable(Chunks& chunks, std::uint64_t id, const M::Executable& executable) {
  const std::vector<M::FunctionInfo> functions = executable.functions();
  chunks.add(Ireeprof::Executable{.id = id,
                                  .function_count = static_cast<std::uint32_t>(functions.size())});
  std::uint32_t index = 0;
  for (const M::FunctionInfo& function : functions) {
    Ireeprof::Function record{.executable = id,
                              .function = index++,
                              .constant_count = function.constant_count,
                              .binding_count = function.binding_count};
    record.name_size = function.name.size();
    record.size = sizeof record + record.name_size;
    chunks.add(record, function.name);
  }
}

}  // namespace

std::uint32_t Capture::add_program(const M::Program& program, const std::string& uri) {
  const std::uint32_t device = std::ranges::find(devices_, uri) - devices_.begin();
  const bool is_new_device = device == devices_.size();

  Chunks chunks(device, uri);
  if (is_new_device) {
    chunks.add(Ireeprof::Device{.device = device});
    chunks.add(Ireeprof::Queue{.device = device});
    if (settings_.device_timing) chunks.add_clock_sample(++last_event_);
  }
  std::map<const M::Executable*, std::uint64_t> added;
  for (const M::Executable* executable : program.executables()) {
    if (executable_ids_.contains(executable)) continue;
    const std::uint64_t id = executable_ids_.size() + added.size() + 1;
    added.emplace(executable, id);
    add_executable(chunks, id, *executable);
  }
  const std::string bytes = chunks.bytes();
  if (bytes.empty()) return device;

  // Just what is in the file is remembered, so nothing may fail once it is written.
  std::string device_uri = uri;
  metadata_.reserve(metadata_.size() + bytes.size());
  devices_.reserve(devices_.size() + 1);
  programs_.reserve(programs_.size() + 1);
  write(bytes);
  metadata_ += bytes;
  if (is_new_device) devices_.push_back(std::move(device_uri));
  programs_.push_back(program);
  executable_ids_.merge(added);
  return device;
}

void Capture::add_call(std::uint32_t device, const M::CallLog& call) {
  Chunks chunks(device, devices_[device]);
  CallEvents events(chunks, device, last_event_);
  for (const Operation& operation : call.operations) {
    const std::uint64_t submission = events.add(operation);
    if (!settings_.device_timing) continue;
    for (const M::DispatchTime& dispatch : operation.dispatches) {
      chunks.add(Ireeprof::DispatchEvent{.id = ++last_event_,
                                         .submission = submission,
                                         .executable = executable_ids_.at(dispatch.executable),
                                         .function = dispatch.function,
                                         .workgroups = dispatch.workgroups,
                                         .start_tick = dispatch.start_ns,
                                         .end_tick = dispatch.end_ns});
    }
  }
  events.finish(M::host_time_ns());
  if (settings_.device_timing) chunks.add_clock_sample(++last_event_);
  write(chunks.bytes());
}

void Capture::write(const std::string& chunks) {
  if (process_ != ::getpid()) {
    file_.emplace(settings_.output).append(metadata_);
    process_ = ::getpid();
  }
  file_->append(chunks);
}

}  // namespace Mln
