#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace Mln {

/// A whole file, mapped read-only. Replacing the file by a rename does not disturb the mapping.
class MappedFile {
 public:
  /// Throws Diagnostic E606 if `path` is not a readable regular file.
  explicit MappedFile(const std::string& path, bool stays_open = false);

  /// Negative unless it stays open.
  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// Page-aligned, and valid until this object or its move target is destroyed.
  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    return {mapping_.get(), mapping_ ? mapping_.get_deleter().size : 0};
  }
  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(mapping_.get()), bytes().size()};
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::uint8_t* data) const;
  };
  std::unique_ptr<std::uint8_t, Unmap> mapping_{nullptr, Unmap{0}};
  FileDescriptor file_;
};

}  // namespace Mln
