#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include <asyncrt/async_value.hpp>
#include <mlrt/buffer.hpp>

#include "base/thread.hpp"
#include "mlrt/driver/nixl/endpoint.hpp"

namespace M::Nixl {

/// An Agent's transfers in flight. NIXL has no callbacks, so a thread polls them and the endpoint.
class Transfers {
 public:
  explicit Transfers(Endpoint& endpoint);
  /// Closes the endpoint, before the memory of unfinished transfers can go.
  ~Transfers();

  [[nodiscard]] AsyncValue<Buffer> start(Operation operation,
                                         std::shared_ptr<const std::string> peer,
                                         std::uint64_t address, Buffer local,
                                         std::chrono::nanoseconds timeout);

 private:
  using Clock = std::chrono::steady_clock;

  struct Transfer {
    std::shared_ptr<const std::string> peer;
    Buffer local;
    std::chrono::nanoseconds timeout;
    Clock::time_point start = Clock::now();
    Request* request = nullptr;
    Promise<Buffer> promise{};
  };

  void watch();
  /// Delivers its outcome if it has one. True once UCX has finished with its memory.
  [[nodiscard]] bool poll(Transfer& transfer);

  Endpoint& endpoint_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Transfer> started_;  // not yet taken by the thread
  bool stopping_ = false;
  Mln::Thread thread_;  // last, so that it is joined first
};

}  // namespace M::Nixl
