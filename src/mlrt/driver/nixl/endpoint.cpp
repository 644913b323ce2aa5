#include "mlrt/driver/nixl/endpoint.hpp"

#include <cstdlib>
#include <random>

#include <mln/error.hpp>

namespace M::Nixl {
namespace {

constexpr Mln::Error kCannotListen{3481, "NIXL cannot use the network interface `{}`"};
constexpr Mln::Error kInterfaceOverridden{
    3481, "the environment's UCX_NET_DEVICES={} would replace the network interface `{}`"};
constexpr Mln::Error kRefused{3482, "NIXL cannot {}"};
constexpr Mln::Error kPeerLost{3483, "the connection to the peer is lost"};

/// The C interface gives one status for every cause. NIXL logs the cause itself.
void check(Status status, std::string_view attempt,
           const char* help = "see NIXL's own message on standard error") {
  if (status != Status::Success) Mln::raise(Mln::diagnostic(kRefused, attempt).with_help(help));
}

template <typename Object, typename Create, typename... Arguments>
Owned<Object> make(Status (*destroy)(Object*), Create create, Arguments... arguments) {
  Object* object = nullptr;
  check(create(arguments..., &object), "make an object");
  return {object, destroy};
}

/// Peers tell agents apart by name alone.
std::string unique_name() {
  std::random_device random;
  return Mln::message("mlrt-{}-{}-{}-{}", random(), random(), random(), random());
}

/// Left alone, UCX listens on every interface. NIXL prefers the environment to these settings.
std::string ucx_settings(const std::string& interface) {
  const char* preferred = std::getenv("UCX_NET_DEVICES");
  if (preferred != nullptr && preferred != interface) {
    Mln::raise(Mln::diagnostic(kInterfaceOverridden, preferred, interface)
                   .with_help("unset the variable, or pass its value as the interface"));
  }
  if (preferred == nullptr && interface.find(',') != std::string::npos) {
    Mln::raise(Mln::diagnostic(kCannotListen, interface)
                   .with_help("for several, also set UCX_NET_DEVICES to the same list"));
  }
  const std::string settings =
      "LOG_LEVEL=fatal,"  // It logs to the host's standard output.
      "TCP_CONN_NB=y,"    // A blocking `connect` would outlast any deadline.
      "RCACHE_ENABLE=n,"  // The cache patches `mmap` in the host.
      "TLS=^cma";         // With it, a peer could write into this process after the Agent's end.
  return preferred != nullptr ? settings : settings + ",NET_DEVICES=" + interface;
}

}  // namespace

Mln::Diagnostic peer_lost() {
  return Mln::diagnostic(kPeerLost).with_help("check that it runs and can be reached");
}

Endpoint::Endpoint(const Options& options) : api_(options.library) {
  const std::string interface =
      options.network_interface.empty() ? "lo" : options.network_interface;
  const auto params = make(api_.destroy_params, api_.create_params);
  check(api_.add_param(params.get(), "engine_config", ucx_settings(interface).c_str()),
        "take its settings");
  // NIXL's listener, for metadata, would be on every interface. Its progress thread frees a dead
  // peer's connection while other threads use it, so `progress` does that work under our lock.
  const AgentConfig config{.enable_progress_thread = false,
                           .enable_listen_thread = false,
                           .thread_sync = ThreadSync::None,
                           .workers = 1};
  notifications_ = make(api_.destroy_notifications, api_.create_notifications);
  agent_ = make(api_.destroy_agent, api_.create_agent, unique_name().c_str(), &config);
  Backend* backend = nullptr;
  if (api_.create_backend(agent_.get(), "UCX", params.get(), &backend) != Status::Success) {
    Mln::raise(Mln::diagnostic(kCannotListen, interface)
                   .with_help("name one that is up and has an address, as `ip address` shows"));
  }
  api_.destroy_backend(backend);
}

void Endpoint::close() {
  const std::scoped_lock lock(mutex_);
  agent_.reset();
}

void Endpoint::progress() noexcept {
  const std::scoped_lock lock(mutex_);
  api_.get_notifications(agent_.get(), notifications_.get(), nullptr);
}

void Endpoint::register_memory(Bytes bytes) {
  auto list = make(api_.destroy_registration_list, api_.create_registration_list, MemoryType::Dram);
  check(api_.add_registration(list.get(), reinterpret_cast<std::uintptr_t>(bytes.data()),
                              bytes.size(), 0, nullptr, 0),
        "list memory");
  // Allocated first: memory that NIXL has, with no record here, would stay open to peers once
  // freed.
  const std::pair range(bytes.data(), bytes.size());
  const std::string attempt = Mln::message("register {} bytes", bytes.size());
  decltype(registrations_) added;
  RegistrationList* listed = list.get();
  added.try_emplace(range, Registration{std::move(list)});
  const std::scoped_lock lock(mutex_);
  if (!registrations_.contains(range)) {
    check(api_.register_memory(agent_.get(), listed, nullptr), attempt);
    registrations_.merge(added);
  }
  ++registrations_.at(range).users;
}

void Endpoint::deregister(Bytes bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = registrations_.find({bytes.data(), bytes.size()});
  if (--found->second.users > 0) return;
  if (agent_) api_.deregister_memory(agent_.get(), found->second.list.get(), nullptr);
  registrations_.erase(found);
}

std::string Endpoint::metadata() {
  const std::scoped_lock lock(mutex_);
  void* data = nullptr;
  std::size_t size = 0;
  check(api_.get_metadata(agent_.get(), &data, &size), "give its metadata");
  const std::unique_ptr<void, void (*)(void*)> owner(data, std::free);
  return {static_cast<const char*>(data), size};
}

std::string Endpoint::connect(std::string_view metadata) {
  const std::scoped_lock lock(mutex_);
  // NIXL would add the peer's new memory to a connection that has failed, and that it has freed.
  for (const auto& [peer, count] : connections_) {
    if (metadata.find(peer) == std::string_view::npos) continue;
    if (api_.notify(agent_.get(), peer.c_str(), "", 0, nullptr) == Status::Success) continue;
    api_.invalidate_metadata(agent_.get(), peer.c_str());
  }
  char* name = nullptr;
  check(api_.load_metadata(agent_.get(), metadata.data(), metadata.size(), &name),
        "connect to the peer",
        "check that the peer still runs, and that both sides use an interface that reaches the "
        "other");
  const std::unique_ptr<void, void (*)(void*)> owner(name, std::free);
  ++connections_[name];
  return name;
}

void Endpoint::disconnect(const std::string& peer) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(peer);
  if (--found->second > 0) return;
  // It fails if NIXL has seen the peer die, and has forgotten it already.
  if (agent_) api_.invalidate_metadata(agent_.get(), peer.c_str());
  connections_.erase(found);
}

Owned<TransferList> Endpoint::transfer_list(std::uint64_t address, std::size_t size) const {
  auto list = make(api_.destroy_transfer_list, api_.create_transfer_list, MemoryType::Dram);
  check(api_.add_transfer(list.get(), address, size, 0), "list memory");
  return list;
}

Request* Endpoint::post(Operation operation, const std::string& peer, std::uint64_t address,
                        Bytes local) {
  const auto here = transfer_list(reinterpret_cast<std::uintptr_t>(local.data()), local.size());
  const auto there = transfer_list(address, local.size());
  const std::scoped_lock lock(mutex_);
  Request* request = nullptr;
  check(api_.create_request(agent_.get(), operation, here.get(), there.get(), peer.c_str(),
                            &request, nullptr),
        Mln::message("transfer {} bytes", local.size()),
        "both ranges must be registered, the peer's before it gave its metadata; after E3483, "
        "connect again");
  api_.post_request(agent_.get(), request, nullptr);
  return request;
}

Status Endpoint::status(Request* request) {
  const std::scoped_lock lock(mutex_);
  return api_.request_status(agent_.get(), request);
}

void Endpoint::release(Request* request) noexcept {
  const std::scoped_lock lock(mutex_);
  api_.release_request(agent_.get(), request);
  api_.destroy_request(request);
}

void Endpoint::notify(const std::string& peer, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  const Status sent =
      api_.notify(agent_.get(), peer.c_str(), message.data(), message.size(), nullptr);
  if (sent != Status::Success) Mln::raise(peer_lost());
}

std::vector<std::string> Endpoint::take_notifications() {
  auto map = make(api_.destroy_notifications, api_.create_notifications);
  const auto read = [](Status status) { check(status, "read its notifications"); };
  const std::scoped_lock lock(mutex_);
  map.swap(notifications_);
  std::vector<std::string> messages;
  std::size_t senders = 0;
  read(api_.count_senders(map.get(), &senders));
  for (std::size_t sender = 0; sender < senders; ++sender) {
    const char* name = nullptr;
    std::size_t count = 0;
    read(api_.sender_at(map.get(), sender, &name));
    read(api_.count_messages(map.get(), name, &count));
    for (std::size_t index = 0; index < count; ++index) {
      const void* data = nullptr;
      std::size_t size = 0;
      read(api_.message_at(map.get(), name, index, &data, &size));
      if (size > 0) messages.emplace_back(static_cast<const char*>(data), size);
    }
  }
  return messages;
}

}  // namespace M::Nixl
