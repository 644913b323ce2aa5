#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mlrt/nixl.hpp>

#include "mlrt/driver/nixl/api.hpp"

namespace M::Nixl {

template <typename Object>
using Owned = std::unique_ptr<Object, Status (*)(Object*)>;

/// E3483.
[[nodiscard]] Mln::Diagnostic peer_lost();

/// A NIXL agent with its UCX backend, behind one lock. Registered Buffers and Peers share it, and
/// may outlive the Agent: after `close`, only `deregister` and `disconnect` may be called.
class Endpoint {
 public:
  using Bytes = std::span<const std::uint8_t>;

  explicit Endpoint(const Options& options);
  void close();

  /// Does the network's work. Without it nothing arrives, not even a peer's read or write.
  void progress() noexcept;

  void register_memory(Bytes bytes);
  void deregister(Bytes bytes) noexcept;

  [[nodiscard]] std::string metadata();
  /// The peer's name. Each call needs its `disconnect`.
  [[nodiscard]] std::string connect(std::string_view metadata);
  void disconnect(const std::string& peer) noexcept;

  /// Starts a transfer, which needs its `release`. If that fails, `status` says so.
  [[nodiscard]] Request* post(Operation operation, const std::string& peer, std::uint64_t address,
                              Bytes local);
  [[nodiscard]] Status status(Request* request);
  void release(Request* request) noexcept;

  void notify(const std::string& peer, std::string_view message);
  [[nodiscard]] std::vector<std::string> take_notifications();

 private:
  [[nodiscard]] Owned<TransferList> transfer_list(std::uint64_t address, std::size_t size) const;

  struct Registration {
    Owned<RegistrationList> list;
    std::size_t users = 0;
  };

  const Api api_;
  std::mutex mutex_;
  Owned<RawAgent> agent_{nullptr, api_.destroy_agent};
  Owned<NotificationMap> notifications_{nullptr, api_.destroy_notifications};  // not yet taken
  std::map<std::pair<const std::uint8_t*, std::size_t>, Registration> registrations_;
  std::map<std::string, std::size_t> connections_;  // how many Peers have each name
};

}  // namespace M::Nixl
