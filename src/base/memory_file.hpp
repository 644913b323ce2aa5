#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/file_descriptor.hpp"

namespace Mln {

/// A file that exists only in memory, for loaders that want a path. Unlike a temporary folder, it
/// cannot be read-only or `noexec`, and leaves nothing behind.
class MemoryFile {
 public:
  /// Throws Diagnostic E3010 if the system refuses.
  explicit MemoryFile(std::span<const std::uint8_t> contents);

  /// Names the file until `library_path` or destruction. Later, it may name another.
  [[nodiscard]] std::string path() const;

  /// Moves the file to a path by which no library is loaded, and returns it. `dlopen` answers by
  /// name first, and a library that was not unloaded keeps its name after its descriptor is closed.
  [[nodiscard]] std::string library_path();

 private:
  void renumber();

  FileDescriptor file_;
};

}  // namespace Mln
