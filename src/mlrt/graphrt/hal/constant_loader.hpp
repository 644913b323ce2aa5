#pragma once

#include <atomic>

#include <mlrt/device.hpp>
#include <mlrt/io.hpp>

namespace M::GraphRT {

/// Copies constants to a device. One that lies in a Mapping is read from its file, so its pages
/// never enter the process's memory. Any thread may call.
class ConstantLoader {
 public:
  explicit ConstantLoader(bool uses_cufile) : io_(uses_cufile ? Io::kCuFileLibrary : "") {}

  /// `target` is as large as `constant`. Warns, once, if cuFile was to be used and was not.
  void load(const Buffer& constant, const Buffer& target);
  /// Likewise, into a new allocation.
  [[nodiscard]] Buffer load(const Buffer& constant, Device& device);

 private:
  Io io_;
  std::atomic<bool> has_warned_{false};
};

}  // namespace M::GraphRT
