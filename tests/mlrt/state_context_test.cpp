#include <vector>

#include <mlrt/state_context.hpp>

#include "support/diagnostics.hpp"

namespace {

using testing::ElementsAre;
using Testing::Raises;

TEST(StateContext, AStateStartsAsZerosAndKeepsItsBytesSizeAndShape) {
  M::StateContext context;
  const auto bytes = context.open("cache", 3, {}, std::vector<std::int64_t>{1, 3}).bytes;
  bytes->write(1, std::vector<std::uint8_t>{7});
  EXPECT_THAT(context.open("cache", 3).bytes->on_host().bytes(), ElementsAre(0, 7, 0));
  EXPECT_THAT(context.open("cache", 3).shape, ElementsAre(1, 3));
  EXPECT_THAT([&] { context.open("cache", 4); }, Raises("E3516", "`cache` has 3 bytes, not 4"));

  context = M::StateContext();
  EXPECT_THAT(context.open("cache", 2).bytes->on_host().bytes(), ElementsAre(0, 0));
  EXPECT_THAT(bytes->on_host().bytes(), ElementsAre(0, 7, 0));
}

TEST(StateContext, AnOwnerSeesItsOwnStatesAndTheHosts) {
  M::StateContext context;
  const auto hosts = context.open("shared", 1).bytes;
  EXPECT_EQ(context.open("shared", 1, "a").bytes, hosts);
  EXPECT_EQ(context.find("shared", "a"), nullptr);

  const auto own = context.open("cache", 1, "a").bytes;
  EXPECT_EQ(context.open("cache", 1).bytes, own);
  EXPECT_NE(context.open("cache", 2, "b").bytes, own);
  EXPECT_EQ(context.open("cache", 1, "a").bytes, own);
  EXPECT_THAT([&] { context.open("cache", 1); }, Raises("E3517", "`cache`"));
}

TEST(StateContext, AStateThatCannotBeMadeLeavesNoTrace) {
  M::StateContext context;
  EXPECT_THAT([&] { context.open("huge", SIZE_MAX); }, Raises("E3510"));
  EXPECT_TRUE(context.states().empty());
}

TEST(StateContext, AStateOnALostDeviceCanBeReplaced) {
  static constexpr Mln::Error kLost{3423, "lost"};
  struct LostMemory : M::DeviceMemory {
    void read(std::size_t, std::span<std::uint8_t>) const override { Mln::raise(kLost); }
    void write(std::size_t, std::span<const std::uint8_t>) override { Mln::raise(kLost); }
  };
  const auto state = M::StateContext().open("cache", 2).bytes;
  state->keep_copy(M::Buffer::on_device(std::make_shared<LostMemory>(), 2));
  state->change_copy();
  EXPECT_THAT([&] { state->on_host(); }, Raises("E3423"));
  state->discard_copy().mutable_bytes()[1] = 5;
  EXPECT_THAT(state->current()->bytes(), ElementsAre(0, 5));
}

}  // namespace
