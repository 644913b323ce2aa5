#pragma once

// The host primitives of IREE's `hal` and `io_parameters` modules. Their signatures are those of
// `modules/hal/exports.inl` and `modules/io/parameters/exports.inl`.

#include <cstdint>

#include "mlrt/graphrt/hal/host.hpp"
#include "mlrt/graphrt/vm/primitive_registry.hpp"

namespace M::GraphRT::Hal {

// Arguments that most primitives have no use for: there is one queue and one kind of memory, and
// the flags are hints.
using Affinity = std::uint64_t;
using Flags = std::uint64_t;
using MemoryTypes = std::uint32_t;
using Usage = std::uint32_t;

/// A length of -1 means all that follows `offset`.
[[nodiscard]] inline Buffer part_of(const Buffer& buffer, std::uint64_t offset,
                                    std::uint64_t length) {
  return buffer.slice(offset, length == BufferRange::kRest ? buffer.size() - offset : length);
}

/// A buffer that starts with `contents`. It is `contents` itself if that never changes, `usage`
/// says that the graph does not write, and the device can bind it.
[[nodiscard]] Ref<DeviceBuffer> initialized_buffer(Host& host, const Buffer& contents,
                                                   bool never_changes, Usage usage);

/// The `Dispatch::tag` of each place in `module` that records a dispatch, in the bytecode's order.
[[nodiscard]] std::vector<std::uintptr_t> dispatch_tags(const Module& module);

void add_buffer_primitives(PrimitiveRegistry& registry);
void add_command_primitives(PrimitiveRegistry& registry);
void add_device_primitives(PrimitiveRegistry& registry);
void add_queue_primitives(PrimitiveRegistry& registry);
void add_parameter_primitives(PrimitiveRegistry& registry);

[[nodiscard]] inline PrimitiveRegistry all_primitives() {
  PrimitiveRegistry registry;
  registry.add_module("hal", 7);
  add_buffer_primitives(registry);
  add_command_primitives(registry);
  add_device_primitives(registry);
  add_queue_primitives(registry);
  add_parameter_primitives(registry);
  return registry;
}

}  // namespace M::GraphRT::Hal
