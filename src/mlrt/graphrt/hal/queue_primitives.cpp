#include "mlrt/graphrt/errors.hpp"
#include "mlrt/graphrt/hal/primitives.hpp"

namespace M::GraphRT::Hal {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Logged = CallLog::Operation::Kind;

Ref<DeviceBuffer> allocate(Host& host, CallSite site, DeviceHandle&, Affinity, Fence* wait,
                           Fence* signal, U64 /*pool*/, MemoryTypes, Usage, U64 size, Flags) {
  host.order(wait, signal);
  return host.allocate_temporary(site, size);
}

/// The memory returns to the arena when the last reference to it goes.
void deallocate(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal,
                DeviceBuffer& buffer, Flags) {
  host.log(Logged::Release, &buffer, buffer.buffer.size());
  host.order(wait, signal);
}

void barrier(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, Flags) {
  host.log(Logged::Barrier);
  host.order(wait, signal);
}

void execute(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, Commands& commands,
             Flags) {
  host.submit(wait, signal, commands);
}

void execute_indirect(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal,
                      Commands& commands, Flags,
                      Repeated<std::tuple<DeviceBuffer*, U64, U64>> slots) {
  if (host.bindings.size() < slots.size()) host.bindings.resize(slots.size());
  if (host.bound_buffers.size() < slots.size()) host.bound_buffers.resize(slots.size());
  const std::span table(host.bindings.data(), slots.size());
  const std::span held(host.bound_buffers.data(), slots.size());
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    const auto [buffer, offset, length] = slots[slot];
    table[slot] = buffer != nullptr ? BufferRange{&buffer->buffer, offset, length} : BufferRange{};
    held[slot] = buffer;
  }
  host.submit(wait, signal, commands, table, held);
}

/// Submits the one command that `record` adds.
template <typename Record>
void submit_one(Host& host, const Fence* wait, Fence* signal, const Record& record) {
  const auto commands = host.begin_recording();
  record(*commands);
  commands->recorder().finish();
  host.submit(wait, signal, *commands);
}

void fill(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, DeviceBuffer& target,
          U64 offset, U64 length, U64 pattern, U32 pattern_size, Flags) {
  submit_one(host, wait, signal, [&](Commands& commands) {
    commands.recorder().fill(commands.use(&target, offset, length), pattern, pattern_size);
  });
}

void update(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, Bytes& source,
            U64 source_offset, DeviceBuffer& target, U64 target_offset, U64 length, Flags) {
  submit_one(host, wait, signal, [&](Commands& commands) {
    commands.recorder().update(source.buffer.slice(source_offset, length).bytes(),
                               commands.use(&target, target_offset, length));
  });
}

void copy(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, DeviceBuffer& source,
          U64 source_offset, DeviceBuffer& target, U64 target_offset, U64 length, Flags) {
  submit_one(host, wait, signal, [&](Commands& commands) {
    commands.recorder().copy(commands.use(&source, source_offset, length),
                             commands.use(&target, target_offset, length));
  });
}

Ref<File> file_from_memory(DeviceHandle&, Affinity, U32 /*access*/, Bytes& source, U64 offset,
                           U64 length, U32 /*flags*/) {
  return make<File>(part_of(source.buffer, offset, length));
}

void read(Host& host, DeviceHandle&, Affinity, Fence* wait, Fence* signal, File& source,
          U64 source_offset, DeviceBuffer& target, U64 target_offset, U64 length, Flags) {
  host.log(Logged::Read, &target, length);
  host.wait_for_all();
  target.buffer.write(target_offset, source.contents.slice(source_offset, length).bytes());
  host.order(wait, signal);
}

Milestone all_of(Repeated<Fence*> fences) {
  Milestone all;
  for (std::size_t i = 0; i < fences.size(); ++i) all.join(Host::milestone_of(fences[i]));
  return all;
}

Ref<Fence> join(Flags, Repeated<Fence*> fences) {
  auto joined = make<Fence>();
  joined->milestone = all_of(fences);
  return joined;
}

/// Returns IREE's status: 0 if the fence is reached, and "deferred" if not.
U32 query(Host& host, Fence& fence) {
  constexpr U32 kDeferred = 17;
  return fence.milestone && host.has_reached(*fence.milestone) ? 0 : kDeferred;
}

/// Returns IREE's status. A failure is thrown, so that its diagnostic is not reduced to a number.
U32 await(Host& host, std::int32_t timeout_ms, Flags, Repeated<Fence*> fences) {
  if (timeout_ms != -1) raise_unsupported("a wait with a time limit");
  Milestone all = all_of(fences);
  host.wait_for(all);
  return 0;
}

}  // namespace

void add_queue_primitives(PrimitiveRegistry& registry) {
  registry.add<allocate>("hal.device.queue.alloca");
  registry.add<barrier>("hal.device.queue.barrier");
  registry.add<copy>("hal.device.queue.copy");
  registry.add<deallocate>("hal.device.queue.dealloca");
  registry.add<execute>("hal.device.queue.execute");
  registry.add<execute_indirect>("hal.device.queue.execute.indirect");
  registry.add<fill>("hal.device.queue.fill");
  registry.add("hal.device.queue.flush", native([](DeviceHandle&, Affinity) {}));
  registry.add<read>("hal.device.queue.read");
  registry.add<update>("hal.device.queue.update");
  registry.add<file_from_memory>("hal.ex.file.from_memory");

  registry.add<await>("hal.fence.await");
  registry.add("hal.fence.create", native([](DeviceHandle&, Flags) { return make<Fence>(); }));
  registry.add<join>("hal.fence.join");
  registry.add<query>("hal.fence.query");
  registry.add("hal.fence.signal", native([](Fence& fence) { fence.milestone = Milestone{}; }));
}

}  // namespace M::GraphRT::Hal
