#include "mlrt/driver/nixl/transfers.hpp"

#include <algorithm>
#include <utility>

#include "mlrt/driver/nixl/host_signals.hpp"

namespace M::Nixl {
namespace {

constexpr Mln::Error kTimedOut{3484, "a transfer of {} bytes did not end within {} seconds"};

constexpr std::chrono::microseconds kPollInterval{200};
/// With no transfer of our own to wait for, though a peer may have one.
constexpr std::chrono::microseconds kIdlePollInterval{1000};

}  // namespace

Transfers::Transfers(Endpoint& endpoint)
    : endpoint_(endpoint), thread_("mlrt-nixl", kThreadStackBytes, [this] { watch(); }) {}

Transfers::~Transfers() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_one();
}

AsyncValue<Buffer> Transfers::start(Operation operation, std::shared_ptr<const std::string> peer,
                                    std::uint64_t address, Buffer local,
                                    std::chrono::nanoseconds timeout) {
  std::list<Transfer> one;  // so that nothing can throw once UCX has the memory
  Transfer& transfer = one.emplace_back(Transfer{std::move(peer), std::move(local), timeout});
  AsyncValue<Buffer> value = transfer.promise.value();
  if (transfer.local.size() == 0) {
    transfer.promise.set(transfer.local);
    return value;
  }
  const std::scoped_lock lock(mutex_);
  if (stopping_) return value;  // A continuation has started it.
  transfer.request = endpoint_.post(operation, *transfer.peer, address, transfer.local.bytes());
  started_.splice(started_.end(), one);
  changed_.notify_one();
  return value;
}

void Transfers::watch() {
  std::list<Transfer> watched;
  const auto has_news = [this] { return stopping_ || !started_.empty(); };
  const auto is_late = [](const Transfer& transfer) { return transfer.promise.value().is_ready(); };
  for (bool stop = false; !stop;) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock,
                        std::ranges::all_of(watched, is_late) ? kIdlePollInterval : kPollInterval,
                        has_news);
      watched.splice(watched.end(), started_);
      stop = stopping_;
    }
    endpoint_.progress();
    watched.remove_if([this](Transfer& transfer) { return poll(transfer); });
  }
  for (const Transfer& transfer : watched) endpoint_.release(transfer.request);
  endpoint_.close();
}

bool Transfers::poll(Transfer& transfer) {
  const Status status = endpoint_.status(transfer.request);
  const bool has_ended = status != Status::InProgress;
  if (!has_ended && Clock::now() - transfer.start < transfer.timeout) return false;
  if (has_ended) endpoint_.release(transfer.request);
  transfer.promise.fulfil([&] {
    if (status == Status::Success) return transfer.local;
    if (has_ended) Mln::raise(peer_lost());
    const std::chrono::duration<double> timeout = transfer.timeout;
    Mln::raise(Mln::diagnostic(kTimedOut, transfer.local.size(), timeout.count())
                   .with_help("check that the peer runs and can be reached, or allow more time"));
  });
  return has_ended;
}

}  // namespace M::Nixl
