#include <mlrt/nixl.hpp>

#include <utility>

#include "mlrt/driver/nixl/endpoint.hpp"
#include "mlrt/driver/nixl/host_signals.hpp"
#include "mlrt/driver/nixl/transfers.hpp"

namespace M::Nixl {

struct Agent::Parts {
  explicit Parts(const Options& options) : endpoint(std::make_shared<Endpoint>(options)) {}

  std::shared_ptr<Endpoint> endpoint;
  Transfers transfers{*endpoint};
};

Agent::Agent(const Options& options) {
  sparing_host_signals([&] { parts_ = std::make_unique<Parts>(options); });
}

Agent::~Agent() = default;

Buffer Agent::register_memory(const Buffer& buffer) {
  const std::span<std::uint8_t> bytes = buffer.mutable_bytes();
  if (bytes.empty()) return buffer;
  parts_->endpoint->register_memory(bytes);
  return Buffer::wrap(bytes, {bytes.data(), [endpoint = parts_->endpoint, buffer](const void*) {
                                endpoint->deregister(buffer.bytes());
                              }});
}

std::string Agent::metadata() const {
  return parts_->endpoint->metadata();
}

Peer Agent::connect(std::string_view metadata) {
  return Peer({new std::string(parts_->endpoint->connect(metadata)),
               [endpoint = parts_->endpoint](const std::string* name) {
                 endpoint->disconnect(*name);
                 delete name;
               }});
}

AsyncValue<Buffer> Agent::read(const Peer& peer, std::uint64_t address, Buffer local,
                               std::chrono::nanoseconds timeout) {
  return parts_->transfers.start(Operation::Read, peer.name_, address, std::move(local), timeout);
}

AsyncValue<Buffer> Agent::write(const Peer& peer, std::uint64_t address, Buffer local,
                                std::chrono::nanoseconds timeout) {
  return parts_->transfers.start(Operation::Write, peer.name_, address, std::move(local), timeout);
}

void Agent::notify(const Peer& peer, std::string_view message) {
  parts_->endpoint->notify(*peer.name_, message);
}

std::vector<std::string> Agent::take_notifications() {
  return parts_->endpoint->take_notifications();
}

}  // namespace M::Nixl
