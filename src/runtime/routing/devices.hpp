#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <mlrt/driver.hpp>

namespace Mln {

[[nodiscard]] inline bool is_lost(const M::Device& device) {
  return device.query("mln.device", "lost").value_or(0) != 0;
}

/// The built-in devices of one Runtime, and how busy each device is. Any thread may use it.
class Devices {
 public:
  /// `threads` is for `local-task`, as in `M::DeviceOptions`.
  explicit Devices(std::size_t threads) : threads_(threads) {}

  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] const M::DriverRegistry& drivers() const { return drivers_; }

  /// Opens the device the first time, so that an application without graphs starts no thread;
  /// and again once it is lost.
  [[nodiscard]] std::shared_ptr<M::Device> shared(const std::string& uri) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<M::Device>& device = open_[uri];
    if (!device || is_lost(*device)) device = open(uri);
    return device;
  }

  /// A `local-task` with threads of its own.
  [[nodiscard]] std::shared_ptr<M::Device> separate_cpu() const { return open("local-task://"); }

  /// The graph calls in progress on the device, from all Sessions and artifacts. `static`, which
  /// has no use for it, does not count them.
  [[nodiscard]] std::atomic<unsigned>& calls(const std::string& uri) {
    const std::scoped_lock lock(mutex_);
    return calls_[uri];
  }

 private:
  [[nodiscard]] std::shared_ptr<M::Device> open(const std::string& uri) const {
    return drivers_.open(uri, {.threads = uri.starts_with("local-task") ? threads_ : 0});
  }

  std::size_t threads_;
  M::DriverRegistry drivers_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<M::Device>> open_;
  std::map<std::string, std::atomic<unsigned>> calls_;
};

}  // namespace Mln
