#pragma once

// Reads and writes the memory of another process through NIXL and UCX, which are opened only when
// an Agent is made. Whoever can reach an Agent's network interface can do the same to this process.

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <asyncrt/async_value.hpp>
#include <mlrt/buffer.hpp>

namespace M::Nixl {

struct Options {
  /// The path of `libnixl_capi.so`. If empty, the dynamic loader looks for it.
  std::string library{};
  /// The one network device to use and to listen on, such as `eth0`. If empty, loopback.
  std::string network_interface{};
};

/// Another Agent. The connection lasts as long as a copy of this, or a transfer on it.
class Peer {
 private:
  friend class Agent;
  explicit Peer(std::shared_ptr<const std::string> name) : name_(std::move(name)) {}

  std::shared_ptr<const std::string> name_;
};

/// One end of transfers. For as long as it lives it listens, and its thread polls the network every
/// millisecond. Any number of threads may use it.
///
/// Failures are Diagnostics: E3480 NIXL cannot be loaded, E3481 it cannot use the interface, E3482
/// it refused a request, E3483 the peer is gone, E3484 a transfer's time ran out.
class Agent {
 public:
  explicit Agent(const Options& options = {});
  /// Stops listening. Unfinished transfers become error E3502. A transfer's continuation runs on
  /// the Agent's thread, and must not destroy it or wait for another transfer.
  ~Agent();
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  /// The same bytes, which must be writable host memory, registered until the last copy or slice
  /// of the result is gone. Keep it until peers have finished with it, or the Agent is destroyed:
  /// nothing here can tell when they have.
  [[nodiscard]] Buffer register_memory(const Buffer& buffer);

  /// What a peer needs to reach this Agent and the memory that is registered by now.
  [[nodiscard]] std::string metadata() const;
  /// UCX trusts `metadata`, so it must arrive undamaged. Connect again to learn of more memory.
  [[nodiscard]] Peer connect(std::string_view metadata);

  /// Copies between `local`, a part of what this Agent has registered, and as many bytes at
  /// `address` in `peer`, which its `address_of` gave. The result is `local`.
  ///
  /// UCX cannot withdraw a transfer, so after E3484 bytes may still arrive. The Agent keeps `local`
  /// alive for as long as they can.
  ///
  /// Over TCP prefer `write`: UCX 1.22 may abort a process whose reader leaves during a read.
  [[nodiscard]] AsyncValue<Buffer> read(const Peer& peer, std::uint64_t address, Buffer local,
                                        std::chrono::nanoseconds timeout);
  [[nodiscard]] AsyncValue<Buffer> write(const Peer& peer, std::uint64_t address, Buffer local,
                                         std::chrono::nanoseconds timeout);

  /// Sends a short message, without waiting for it to arrive. Throws if the peer is known to be
  /// gone.
  /// An empty message only tests for that, and is not delivered.
  void notify(const Peer& peer, std::string_view message);
  /// The messages that have arrived since the last call.
  [[nodiscard]] std::vector<std::string> take_notifications();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Where a peer finds `registered`.
[[nodiscard]] inline std::uint64_t address_of(const Buffer& registered) {
  return reinterpret_cast<std::uintptr_t>(registered.bytes().data());
}

}  // namespace M::Nixl
