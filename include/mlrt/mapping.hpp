#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace M {

/// A part of a file, mapped read-only. `Buffer::mapped` makes a Buffer that knows this origin, so
/// that a GPU can load it from the file, and the CPU can let its pages go.
struct Mapping {
  std::span<const std::uint8_t> bytes;
  int descriptor;        ///< Of the file that was mapped, whatever its path leads to by now.
  std::uint64_t offset;  ///< Of `bytes` in that file.
  /// Whether a device lets the pages go once it has used them.
  bool is_streamed;
  std::shared_ptr<const void> owner;  ///< Keeps the bytes mapped and the descriptor open.

  /// Lets the pages at and around `part` of `bytes` leave this process's memory. They return when
  /// next read, so other threads may be reading them.
  void release(std::span<const std::uint8_t> part) const noexcept;
};

}  // namespace M
