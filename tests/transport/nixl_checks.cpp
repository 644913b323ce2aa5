// <mlrt/nixl.hpp> on the real library, between Agents of one process. test_nixl.py runs it.

#include <csignal>
#include <future>
#include <optional>
#include <random>
#include <thread>

#include <mlrt/nixl.hpp>

#include "mlrt/driver/nixl/host_signals.hpp"
#include "support/diagnostics.hpp"

namespace {

using M::Nixl::address_of;
using M::Nixl::Agent;
using M::Nixl::Peer;
using Testing::Raises;
using Bytes = std::vector<std::uint8_t>;

constexpr std::chrono::seconds kPatience{60};

Bytes random_bytes(std::size_t size) {
  std::minstd_rand random(size);
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = random() >> 8;
  return bytes;
}

Bytes copy_of(const M::Buffer& buffer) {
  return {buffer.bytes().begin(), buffer.bytes().end()};
}

// First, since UCX installs its handlers only as it loads.
TEST(Nixl, LeavesTheHostsSignalsAlone) {
  const auto handlers = [] {
    std::vector<void (*)(int)> found;
    for (int number = 1; number < 32; ++number) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      found.push_back(action.sa_handler);
    }
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    return std::pair(found, stack.ss_sp);
  };
  const auto before = handlers();
  const Agent agent;
  EXPECT_EQ(handlers(), before);
}

TEST(Nixl, AnAgentThatStartsDuringAnotherDoesNotTakeUcxsHandlersForTheHosts) {
  const auto of_the_host = std::signal(SIGHUP, SIG_DFL);
  std::promise<void> second_has_started, first_has_ended;
  std::jthread second;
  M::Nixl::sparing_host_signals([&] {
    std::signal(SIGHUP, SIG_IGN);
    second = std::jthread(M::Nixl::sparing_host_signals, [&] {
      second_has_started.set_value();
      first_has_ended.get_future().wait();
    });
    second_has_started.get_future().wait_for(std::chrono::milliseconds(100));
  });
  first_has_ended.set_value();
  second.join();
  EXPECT_EQ(std::signal(SIGHUP, of_the_host), SIG_DFL);
}

TEST(Nixl, TheDocumentedLinesWrite) {
  Agent source;
  const M::Buffer text = source.register_memory(M::Buffer::copy_of(Bytes{'h', 'i'}));
  Agent target;
  const M::Buffer inbox = target.register_memory(M::Buffer::zeroed(2));

  const Peer peer = source.connect(target.metadata());
  const auto written = source.write(peer, address_of(inbox), text, std::chrono::seconds(30));
  EXPECT_EQ(written.get().size(), 2);
  EXPECT_EQ(copy_of(inbox), (Bytes{'h', 'i'}));
}

class TwoAgents : public testing::Test {
 protected:
  static constexpr std::size_t kSize = 1'000'003;

  const Bytes original_ = random_bytes(kSize);
  M::Buffer there_;
  std::optional<Agent> far_{std::in_place};
  Agent near_;
  M::Buffer here_ = near_.register_memory(M::Buffer::zeroed(kSize));
  Peer peer_ = [this] {
    there_ = far_->register_memory(M::Buffer::copy_of(original_));
    return near_.connect(far_->metadata());
  }();
};

TEST_F(TwoAgents, ManyReadsAtOddPlacesRunAtOnce) {
  std::minstd_rand random(1);
  std::vector<M::AsyncValue<M::Buffer>> reads;
  for (std::size_t offset = 0, length = 0; offset < kSize; offset += length) {
    length =
        std::min<std::size_t>(reads.size() < 3 ? reads.size() : random() % 90'000, kSize - offset);
    reads.push_back(
        near_.read(peer_, address_of(there_) + offset, here_.slice(offset, length), kPatience));
  }
  std::size_t total = 0;
  for (const auto& read : reads) total += read.get().size();
  EXPECT_EQ(total, kSize);
  EXPECT_TRUE(copy_of(here_) == original_);
}

TEST_F(TwoAgents, AWriteChangesItsRangeAlone) {
  const Bytes written = random_bytes(70'001);
  here_.write(5, written);
  const auto write =
      near_.write(peer_, address_of(there_) + 333, here_.slice(5, 70'001), kPatience);
  EXPECT_EQ(write.get().size(), 70'001);
  Bytes expected = original_;
  std::ranges::copy(written, expected.begin() + 333);
  EXPECT_TRUE(copy_of(there_) == expected);
}

TEST_F(TwoAgents, ATransferKeepsItsBufferAndItsPeer) {
  const auto read =
      near_.read(Peer(std::move(peer_)), address_of(there_), std::move(here_), kPatience);
  EXPECT_TRUE(read.then(copy_of).get() == original_);
}

TEST_F(TwoAgents, OnlyRegisteredRangesAreTransferred) {
  const auto read = [&](std::uint64_t address, const M::Buffer& local) {
    return [=, this] { return near_.read(peer_, address, local, kPatience).get(); };
  };
  EXPECT_THAT(read(address_of(there_) + 1, here_), Raises("E3482", "registered"));
  EXPECT_THAT(read(address_of(there_), M::Buffer::zeroed(8)), Raises("E3482"));

  const M::Buffer plain = M::Buffer::zeroed(8);
  M::Buffer registered = near_.register_memory(plain);
  static_cast<void>(near_.register_memory(plain));
  EXPECT_NO_THROW(read(address_of(there_), plain)());
  registered = {};
  EXPECT_THAT(read(address_of(there_), plain), Raises("E3482"));
  EXPECT_THAT([&] { return near_.register_memory(M::Buffer::wrap_read_only(original_, {})); },
              Raises("E3512"));
}

TEST_F(TwoAgents, ConnectingAgainLearnsOfNewMemory) {
  const M::Buffer later = far_->register_memory(M::Buffer::copy_of(Bytes{1, 2, 3}));
  peer_ = near_.connect(far_->metadata());
  EXPECT_EQ(copy_of(near_.read(peer_, address_of(later), here_.slice(0, 3), kPatience).get()),
            (Bytes{1, 2, 3}));
  EXPECT_THAT([&] { return near_.connect("no metadata"); }, Raises("E3482"));
}

TEST_F(TwoAgents, NotificationsArriveInOrder) {
  const std::vector<std::string> sent{"one", std::string("t\0o", 3)};
  near_.notify(peer_, "");
  for (const std::string& message : sent) near_.notify(peer_, message);
  std::vector<std::string> arrived;
  while (arrived.size() < sent.size()) {
    std::this_thread::yield();
    std::ranges::move(far_->take_notifications(), std::back_inserter(arrived));
  }
  EXPECT_EQ(arrived, sent);
}

TEST_F(TwoAgents, APeerThatHasGoneIsAnError) {
  EXPECT_NO_THROW(static_cast<void>(near_.read(peer_, address_of(there_), here_, kPatience).get()));
  far_.reset();
  EXPECT_THAT([&] { return near_.read(peer_, address_of(there_), here_, kPatience).get(); },
              Raises("E3483"));
}

TEST_F(TwoAgents, NewMemoryOfAPeerThatHasGoneIsAnError) {
  EXPECT_NO_THROW(static_cast<void>(near_.read(peer_, address_of(there_), here_, kPatience).get()));
  const M::Buffer later = far_->register_memory(M::Buffer::zeroed(kSize));
  const std::string metadata = far_->metadata();
  far_.reset();
  const auto probe_until_lost = [&] {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) near_.notify(peer_, "");
  };
  EXPECT_THAT(probe_until_lost, Raises("E3483"));
  EXPECT_THAT(
      [&] {
        return near_.read(near_.connect(metadata), address_of(later), here_, kPatience).get();
      },
      testing::AnyOf(Raises("E3482"), Raises("E3483")));
}

TEST_F(TwoAgents, AnAgentMayEndBeforeItsTransfersBuffersAndPeers) {
  const Peer back = far_->connect(near_.metadata());
  const auto read = far_->read(back, address_of(here_), there_, kPatience);
  far_.reset();
  EXPECT_TRUE(read.is_ready());
}

}  // namespace
