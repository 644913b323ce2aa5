#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mln/buffer.hpp>

#include "runtime/native/provider.hpp"
#include "runtime/services.hpp"
#include "runtime/wasm/wasmtime.hpp"

namespace Mln {

/// The Buffers that a guest holds, by the numbers that it knows them under. 0 is an empty one.
class BufferTable {
 public:
  /// `quota` must outlive this object.
  explicit BufferTable(Quota& quota) : quota_(quota) {}
  BufferTable(const BufferTable&) = delete;
  BufferTable& operator=(const BufferTable&) = delete;
  ~BufferTable();

  /// Throws Diagnostic E3203 or E3208 past a limit.
  [[nodiscard]] std::uint32_t add(Buffer buffer);
  /// These two throw Diagnostic E3203 for a number that the guest does not hold.
  [[nodiscard]] Buffer& at(std::uint32_t handle);
  [[nodiscard]] Buffer take(std::uint32_t handle);

 private:
  Quota& quota_;
  std::unordered_map<std::uint32_t, Buffer> buffers_;
  Buffer empty_;
  std::uint32_t last_ = 0;
};

/// A guest's linear memory. A view is valid until the guest runs again. Anything outside the memory
/// throws Diagnostic E3204.
class GuestMemory {
 public:
  /// Until this is called, the memory is empty.
  void attach(wasmtime_context_t* context, wasmtime_memory_t memory);

  [[nodiscard]] std::span<std::byte> bytes(std::uint64_t address, std::uint64_t size) const;
  [[nodiscard]] std::string_view text(std::uint32_t address, std::uint32_t size) const;

  /// A copy, since the guest's array may be misaligned.
  template <typename T>
  [[nodiscard]] std::vector<T> array(std::uint32_t address, std::uint32_t count) const {
    const auto source = bytes(address, std::uint64_t{count} * sizeof(T));
    std::vector<T> values(count);
    if (count != 0) std::memcpy(values.data(), source.data(), source.size());
    return values;
  }

  template <typename T>
  void store(std::uint64_t address, T value) const {
    std::memcpy(bytes(address, sizeof(T)).data(), &value, sizeof(T));
  }

 private:
  wasmtime_context_t* context_ = nullptr;
  wasmtime_memory_t memory_{};
};

/// What host functions know about one instance of a Wasm module.
struct Guest {
  Services& session;
  /// Null in a build that does not check imports.
  const ProviderSet* providers;

  GuestMemory memory{};
  BufferTable buffers{session.quota()};
  std::vector<ProviderSet::Binding> imports{};
  /// The end of what it wrote to standard error, to explain an abort.
  std::string last_words{};
  /// Thrown by a host function. It waits here while the guest's frames unwind as a trap.
  std::exception_ptr failure{};
};

}  // namespace Mln
