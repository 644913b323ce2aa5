#pragma once

// The parts that captures use of IREE's profile bundle, version 1.6 (`hal/utils/profile_file.h` and
// `hal/profile_schema.h`). A file is a FileHeader, a record that begins the session, chunks, and a
// record that ends it. A chunk is an array of one of the structs that have a `kContent`.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace Mln::Ireeprof {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

inline constexpr U32 kNone = ~U32{0};

struct FileHeader {
  std::array<char, 4> magic{'I', 'R', 'P', 'F'};
  std::uint16_t major = 1;
  std::uint16_t minor = 6;
  U32 size = sizeof(FileHeader);
  U32 flags = 0;
  U64 file_size = 0;
};

enum class RecordType : std::uint16_t { SessionBegin = 1, Chunk, SessionEnd };

/// The content type, the name and the payload follow it, unaligned.
struct RecordHeader {
  U64 record_size = 0;
  U64 payload_size = 0;
  U64 session = 1;
  std::array<U64, 4> other_ids{};
  U32 size = sizeof(RecordHeader);
  U32 content_type_size = 0;
  U32 name_size = 0;
  U32 device = kNone;
  U32 queue = kNone;
  U32 padding = 0;
  U64 chunk_flags = 0;
  U64 dropped_records = 0;
  U32 status = 0;
  RecordType type = RecordType::Chunk;
  std::uint16_t flags = 0;
};

struct Device {
  static constexpr std::string_view kContent = "devices";
  U32 size = sizeof(Device);
  U32 flags = 0;
  U32 device = 0;
  U32 queue_count = 1;
  std::array<std::uint8_t, 16> uuid{};
};

struct Queue {
  static constexpr std::string_view kContent = "queues";
  U32 size = sizeof(Queue);
  U32 device = 0;
  U32 queue = 0;
  U32 reserved = 0;
  U64 stream = 0;
};

struct Executable {
  static constexpr std::string_view kContent = "executables";
  U32 size = sizeof(Executable);
  U32 flags = 0;
  U64 id = 0;
  U32 function_count = 0;
  U32 reserved = 0;
  std::array<U64, 2> hash{};
};

/// Its name follows it, and counts in `size`.
struct Function {
  static constexpr std::string_view kContent = "executable-functions";
  U32 size = 0;
  U32 flags = 0;
  U64 executable = 0;
  U32 function = 0;
  U32 constant_count = 0;
  U32 binding_count = 0;
  U32 parameter_count = 0;
  std::array<U32, 3> workgroup_size{};
  U32 name_size = 0;
  std::array<U64, 2> hash{};
};

/// Readers need two of these to turn a device's ticks into time.
struct ClockSample {
  static constexpr std::string_view kContent = "clock-correlations";
  U32 size = sizeof(ClockSample);
  U32 flags = 0b1011;  // It has the tick, the driver's time and the bracket.
  U32 device = 0;
  U32 reserved = 0;
  U64 id = 0;
  std::int64_t tick = 0;
  std::int64_t driver_ns = 0;
  std::array<U64, 2> system_clock{};
  std::array<std::int64_t, 2> bracket_ns{};
};

struct DispatchEvent {
  static constexpr std::string_view kContent = "dispatch-events";
  U32 size = sizeof(DispatchEvent);
  U32 flags = 0;
  U64 id = 0;
  U64 submission = 0;
  U64 command_buffer = 0;
  U64 executable = 0;
  U32 command = kNone;
  U32 function = 0;
  std::array<U32, 3> workgroups{};
  std::array<U32, 3> workgroup_size{};
  std::int64_t start_tick = 0;
  std::int64_t end_tick = 0;
};

enum class QueueOperation : U32 {
  Barrier = 1,
  Execute = 3,
  Read = 7,   // Into a buffer of the device.
  Write = 8,  // Out of one.
  Alloca = 9,
  Dealloca = 10,
};

struct QueueEvent {
  static constexpr std::string_view kContent = "queue-events";
  U32 size = sizeof(QueueEvent);
  QueueOperation type{};
  U32 flags = 0;
  U32 wait_strategy = 1;  // The queue's own order.
  U64 id = 0;
  std::int64_t time_ns = 0;
  U64 submission = 0;
  U64 command_buffer = 0;
  U64 allocation = 0;
  U64 stream = 0;
  U32 device = 0;
  U32 queue = 0;
  std::array<U32, 4> counts{};
  U64 bytes = 0;
  std::int64_t ready_ns = 0;
};

enum class MemoryChange : U32 { QueueAlloca = 7, QueueDealloca, BufferAllocate, BufferFree };

struct MemoryEvent {
  static constexpr std::string_view kContent = "memory-events";
  U32 size = sizeof(MemoryEvent);
  MemoryChange type{};
  U32 is_queued = 0;
  U32 result = kNone;
  U64 id = 0;
  std::int64_t time_ns = 0;
  U64 allocation = 0;
  std::array<U64, 2> pool_and_backing{};
  U64 submission = 0;
  U32 device = 0;
  U32 queue = 0;
  std::array<U64, 4> frontier_type_usage_and_offset{};
  U64 bytes = 0;
  U64 alignment = 0;
  std::array<U64, 5> pool_statistics{};
};

static_assert(sizeof(FileHeader) == 24 && sizeof(RecordHeader) == 104 && sizeof(Function) == 64 &&
              sizeof(ClockSample) == 72 && sizeof(DispatchEvent) == 88 &&
              sizeof(QueueEvent) == 104 && sizeof(MemoryEvent) == 160);

template <typename Struct>
  requires std::has_unique_object_representations_v<Struct>
[[nodiscard]] std::string_view bytes_of(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// `content` is the last part of the content type.
[[nodiscard]] inline std::string record(RecordHeader header, std::string_view content,
                                        std::string_view name, std::string_view payload = {}) {
  const std::string content_type = "application/vnd.iree.hal.profile." + std::string(content);
  header.content_type_size = content_type.size();
  header.name_size = name.size();
  header.payload_size = payload.size();
  header.record_size = sizeof header + content_type.size() + name.size() + payload.size();
  std::string bytes(bytes_of(header));
  return std::move(bytes.append(content_type).append(name).append(payload));
}

}  // namespace Mln::Ireeprof
