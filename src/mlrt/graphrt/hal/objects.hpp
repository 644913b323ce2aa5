#pragma once

// The objects of IREE's `hal` module, as the bytecode sees them.

#include <memory>
#include <optional>
#include <vector>

#include <mlrt/device.hpp>

#include "mlrt/graphrt/hal/arena.hpp"
#include "mlrt/graphrt/hal/milestone.hpp"
#include "mlrt/graphrt/vm/object.hpp"

namespace M::GraphRT::Hal {

/// A context has one device, so these two carry nothing.
struct DeviceHandle final : Object {
  static constexpr std::string_view kType = "hal.device";
  DeviceHandle() : Object(kType) {}
};

struct AllocatorHandle final : Object {
  static constexpr std::string_view kType = "hal.allocator";
  AllocatorHandle() : Object(kType) {}
};

struct DeviceBuffer final : Object {
  static constexpr std::string_view kType = "hal.buffer";
  explicit DeviceBuffer(Buffer contents) : Object(kType), buffer(std::move(contents)) {}
  ~DeviceBuffer() override {
    if (block != nullptr) block->is_in_use = false;
  }

  [[nodiscard]] DeviceBuffer& root() { return parent.get() != nullptr ? *parent : *this; }

  Buffer buffer;
  /// Where a temporary's memory returns once no register and no pending command holds it.
  Arena::Block* block = nullptr;
  /// For a part of another buffer: the whole.
  Ref<DeviceBuffer> parent;
  /// The last recording that holds this buffer, so that it is not added again for each command.
  std::uint64_t held_by = 0;
};

struct BufferView final : Object {
  static constexpr std::string_view kType = "hal.buffer_view";
  BufferView(Ref<DeviceBuffer> contents, std::uint32_t element, std::vector<std::int64_t> extents)
      : Object(kType),
        buffer(std::move(contents)),
        element_type(element),
        shape(std::move(extents)) {}

  Ref<DeviceBuffer> buffer;
  std::uint32_t element_type;
  std::vector<std::int64_t> shape;
};

struct File final : Object {
  static constexpr std::string_view kType = "hal.file";
  explicit File(Buffer bytes) : Object(kType), contents(std::move(bytes)) {}

  Buffer contents;
};

struct ExecutableHandle final : Object {
  static constexpr std::string_view kType = "hal.executable";
  explicit ExecutableHandle(const Executable& loaded) : Object(kType), executable(loaded) {}

  const Executable& executable;
};

struct Fence final : Object {
  static constexpr std::string_view kType = "hal.fence";
  Fence() : Object(kType) {}

  /// Empty until the work that signals it has been asked for.
  std::optional<Milestone> milestone;
};

/// A device's command buffer and the buffers that its commands use. The Host lends it out again
/// and again, with its storage.
struct Recording {
  std::unique_ptr<CommandBuffer> commands;
  std::vector<Ref<DeviceBuffer>> buffers;
  /// New each time that it is lent, and 0 while it is free.
  std::uint64_t id = 0;
};

struct Commands final : Object {
  static constexpr std::string_view kType = "hal.command_buffer";
  explicit Commands(Recording& lent) : Object(kType), recording(lent) {}
  ~Commands() override {
    recording.buffers.clear();
    recording.id = 0;
  }

  [[nodiscard]] CommandBuffer& recorder() const { return *recording.commands; }

  /// An operand for a command: a part of `buffer`, which is kept alive, or if it is null of `slot`.
  [[nodiscard]] BufferRange use(DeviceBuffer* buffer, std::uint64_t offset, std::uint64_t length,
                                std::uint32_t slot = 0) const {
    if (buffer == nullptr) return {nullptr, offset, length, slot};
    if (std::exchange(buffer->held_by, recording.id) != recording.id) {
      recording.buffers.emplace_back(buffer);
    }
    return {&buffer->buffer, offset, length};
  }

  Recording& recording;
};

}  // namespace M::GraphRT::Hal
