#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include <mln/buffer.hpp>
#include <mln/runtime/runtime.hpp>

namespace Mln::Sdk::Native {

/// One call from the Runtime into a package, on this thread. It owns the buffers and the memory of
/// code that has no destructors, C and PUBLISH_RAW, so that a failure leaks neither.
class CallScope {
 public:
  /// `session` may be null. Scopes nest: a callback that one call emits to may make another.
  explicit CallScope(Runtime::Session* session);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  /// These two raise E3821 if there is none.
  [[nodiscard]] static CallScope& current();
  [[nodiscard]] Runtime::Session& session() const;

  /// Returns the number that `buffer` now goes by.
  [[nodiscard]] std::uint32_t add(Buffer buffer);
  /// 0 is an empty Buffer. These two raise E3827 for another number that is not held.
  [[nodiscard]] Buffer& at(std::uint32_t id);
  Buffer take(std::uint32_t id);

  /// Zeros. Raises E3206 if there is no room.
  [[nodiscard]] void* allocate(std::size_t count, std::size_t size);
  /// Raises E3827 unless `memory` is null or allocated.
  void free(const void* memory);
  /// The bytes of `buffer` and a null byte, as from `allocate`.
  [[nodiscard]] void* copy(const Buffer& buffer);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  Runtime::Session* session_;
  CallScope* outer_;
  Buffer empty_;
  std::unordered_map<std::uint32_t, Buffer> buffers_;
  std::unordered_map<const void*, std::unique_ptr<void, Free>> memory_;
};

}  // namespace Mln::Sdk::Native
