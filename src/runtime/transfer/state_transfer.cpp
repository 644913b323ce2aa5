// The states travel as a saved state, into memory that the receiver sets aside: only a whole one,
// checked, may replace its states.
//
// The sender writes, because over TCP a reader that dies makes UCX abort the process that it reads.
// The notifications are:
//
//   to the sender     a Ticket for the receiver's memory, which asks for the write
//   to the receiver   the state's hash, once it is written
//   to the sender     the same hash, once it is restored
//   to the sender     nothing, now and then, since only sending shows that a connection is lost

#include <mln/runtime/state_transfer.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <mlrt/nixl.hpp>

#include "artifact/hash.hpp"
#include "base/thread.hpp"
#include "runtime/buffer_data.hpp"
#include "runtime/session_core.hpp"
#include "runtime/transfer/ticket.hpp"

namespace Mln {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Error kBadWait{3003, "a transfer cannot be given {} seconds"};
constexpr Error kLate{3097, "the states did not arrive within {} seconds"};

/// NIXL has no callbacks, so this is how soon a notification is seen.
constexpr auto kCheckInterval = 2ms;
constexpr int kChecksPerProbe = 50;
/// The host's thread-local variables come out of this too.
constexpr std::size_t kSenderStackBytes = std::size_t{8} << 20;

std::chrono::nanoseconds duration_of(double seconds) {
  if (!(seconds >= 0)) raise(diagnostic(kBadWait, seconds).with_help("pass 0 or more"));
  return std::chrono::ceil<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::min(seconds, kLongestTimeout)));
}

M::Nixl::Options nixl_options(const TransferOptions& options) {
  return {.library = options.library, .network_interface = options.network_interface};
}

class Receiver {
 public:
  Receiver(Ticket offer, const TransferOptions& options)
      : offer_(std::move(offer)),
        agent_(nixl_options(options)),
        sender_(agent_.connect(offer_.metadata)) {}

  SavedState::Bytes fetch(std::chrono::nanoseconds timeout, const M::Cancellation& cancellation) {
    const auto end = Clock::now() + timeout;
    saved_ = agent_.register_memory(M::Buffer::zeroed(offer_.size));
    const Ticket wanted{agent_.metadata(), M::Nixl::address_of(saved_), offer_.size,
                        offer_.state_hash};
    agent_.notify(sender_, wanted.text());
    for (std::uint64_t checks = 1;; ++checks) {
      std::this_thread::sleep_for(kCheckInterval);
      if (std::ranges::count(agent_.take_notifications(), offer_.state_hash) > 0) break;
      cancellation.raise_if_requested();
      if (Clock::now() >= end) {
        raise(diagnostic(kLate, std::chrono::duration<double>(timeout).count())
                  .with_help("check that the sender runs and can be reached, or allow more time"));
      }
      if (checks % kChecksPerProbe == 0) agent_.notify(sender_, "");
    }
    return saved_.bytes();
  }

  void send_receipt() try {
    agent_.notify(sender_, offer_.state_hash);
  } catch (const Diagnostic&) {  // NOLINT(bugprone-empty-catch): the sender was free to leave.
  }

 private:
  Ticket offer_;
  M::Buffer saved_;  // before the agent, so that it outlives a late write
  M::Nixl::Agent agent_;
  M::Nixl::Peer sender_;
};

}  // namespace

class StateOffer::Sender {
 public:
  Sender(Runtime::Session& session, const TransferOptions& options)
      : agent_(nixl_options(options)),
        saved_(agent_.register_memory(storage_of(session.save_state()))),
        hash_(saved_.bytes().end() - sizeof(Package::Hash), saved_.bytes().end()),
        thread_("mln-offer", kSenderStackBytes, [this] { serve(); }) {}
  ~Sender() { is_withdrawn_ = true; }

  [[nodiscard]] Ticket ticket() const {
    return {agent_.metadata(), M::Nixl::address_of(saved_), saved_.size(), hash_};
  }
  [[nodiscard]] bool is_received() const { return is_received_; }

 private:
  struct Delivery {
    M::Nixl::Peer receiver;  // Kept to the end: its receipt comes over the same connection.
    std::optional<M::AsyncValue<M::Buffer>> write;
  };

  void serve() {
    // One receiver's failure is its own to report, and must not stop the others.
    const auto attempt = [](const auto& step) {
      try {
        step();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      }
    };
    for (; !is_withdrawn_; std::this_thread::sleep_for(kCheckInterval)) {
      std::vector<std::string> messages;
      attempt([&] { messages = agent_.take_notifications(); });
      for (const std::string& message : messages) attempt([&] { answer(message); });
      for (Delivery& delivery : deliveries_) attempt([&] { finish_if_written(delivery); });
    }
  }

  void answer(const std::string& message) {
    if (message == hash_) {
      is_received_ = true;
      return;
    }
    const Ticket wanted = Ticket::parse(message);
    // Otherwise it is meant for an earlier offer that had this port.
    if (wanted.state_hash != hash_ || wanted.size != saved_.size()) return;
    const M::Nixl::Peer receiver = agent_.connect(wanted.metadata);
    deliveries_.push_back(
        {receiver, agent_.write(receiver, wanted.address, saved_, duration_of(kLongestTimeout))});
  }

  void finish_if_written(Delivery& delivery) {
    if (!delivery.write || !delivery.write->is_ready()) return;
    static_cast<void>(std::exchange(delivery.write, std::nullopt)->get());
    agent_.notify(delivery.receiver, hash_);
  }

  M::Nixl::Agent agent_;
  M::Buffer saved_;
  std::string hash_;
  std::vector<Delivery> deliveries_;
  std::atomic<bool> is_received_ = false;
  std::atomic<bool> is_withdrawn_ = false;
  Thread thread_;  // last, so that it is joined first
};

StateOffer::StateOffer(Runtime::Session& session, const TransferOptions& options)
    : sender_(std::make_unique<Sender>(session, options)), ticket_(sender_->ticket().text()) {}

StateOffer::~StateOffer() = default;

bool StateOffer::wait_until_received(double seconds) const {
  const auto end = Clock::now() + duration_of(seconds);
  while (!sender_->is_received() && Clock::now() < end) std::this_thread::sleep_for(kCheckInterval);
  return sender_->is_received();
}

void receive_state(Runtime::Session& session, std::string_view ticket, double seconds,
                   const TransferOptions& options) {
  const auto timeout = duration_of(seconds);
  std::optional<Receiver> receiver;
  core_of(Detail::SessionAccess::borrow(session)).restore_state([&](const auto& cancellation) {
    return receiver.emplace(Ticket::parse(ticket), options).fetch(timeout, cancellation);
  });
  if (receiver) receiver->send_receipt();
}

}  // namespace Mln
