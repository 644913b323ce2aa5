#pragma once

#include <cstdint>
#include <string>

#include <mlrt/buffer.hpp>

namespace M {

/// One call of `Io::read` or `Io::write`.
struct FileTransfer {
  bool is_read;
  int descriptor;
  std::uint64_t offset;
  const Buffer& buffer;

  /// Leads to the open file, even if that was renamed or removed.
  [[nodiscard]] std::string link() const { return "/proc/self/fd/" + std::to_string(descriptor); }
};

}  // namespace M
