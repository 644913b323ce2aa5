// Fills, copies and updates, on every driver.

#include <random>

#include "driver/rig.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

using Commands = OnDevice;
INSTANTIATE_TEST_SUITE_P(, Commands, kAllDevices, device_name);

TEST_P(Commands, RunsCommandsInTheOrderOfTheirBarriers) {
  const M::Buffer a = zeros(8);
  const M::Buffer b = zeros(8);
  commands->fill({&a, 2, 6}, 0xFFFF0201, 2);
  commands->barrier();
  commands->update(Bytes{7, 8, 9}, {&a, 3});
  commands->barrier();
  commands->copy({&a, 1, 7}, {&b, 0, 7});
  commands->finish();
  run();
  EXPECT_THAT(contents(b), ElementsAre(0, 1, 7, 8, 9, 1, 2, 0));
}

TEST_P(Commands, TransfersLargeBuffersWhole) {
  Bytes expected(400'003);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = i % 251;
  const M::Buffer a = zeros(expected.size());
  const M::Buffer b = zeros(expected.size());
  commands->update(expected, {&a});
  commands->barrier();
  commands->copy({&a}, {&b});
  commands->barrier();
  commands->fill({&a}, 5, 1);
  commands->finish();
  run();
  EXPECT_TRUE(contents(b) == expected);
  EXPECT_TRUE(contents(a) == Bytes(expected.size(), 5));
}

TEST_P(Commands, ReplaysARecordingOnOtherBuffers) {
  commands->fill({.offset = 1, .length = 2, .slot = 1}, 6, 1);
  commands->finish();
  const M::Buffer a = zeros(4);
  const M::Buffer b = zeros(4);
  run({{}, {&a}});
  run({{}, {&b, 1}});
  EXPECT_THAT(contents(a), ElementsAre(0, 6, 6, 0));
  EXPECT_THAT(contents(b), ElementsAre(0, 0, 6, 6));
  EXPECT_THAT([&] { run({{&a}}); }, Raises("E3430", "slot 1"));
  EXPECT_THAT([&] { run({{}, {&a, 2}}); }, Raises("E3430", "outside"));
}

TEST_P(Commands, RefusesCommandsThatWouldFault) {
  const M::Buffer small = device->allocate(4, M::MemoryKind::HostVisible);
  const M::Buffer large = zeros(8);
  const M::Buffer constant = M::Buffer::wrap_read_only(small.bytes(), nullptr);
  EXPECT_THAT([&] { commands->fill({&small, 5}, 0, 1); }, Raises("E3430", "outside"));
  EXPECT_THAT([&] { commands->fill({&small}, 0, 3); }, Raises("E3430", "pattern"));
  EXPECT_THAT([&] { commands->fill({&constant}, 0, 1); }, Raises("E3512"));
  commands->copy({&small}, {&large});
  EXPECT_THAT([&] { run(); }, Raises("E3430", "before it was finished"));
  commands->finish();
  EXPECT_THAT([&] { run(); }, Raises("E3430", "differ in length"));
}

TEST_P(Commands, ReachEveryByteOffsetAndLength) {
  constexpr std::size_t kHalf = 300;
  Bytes expected(2 * kHalf);
  const M::Buffer buffer = zeros(expected.size() + 3).slice(3, expected.size());
  std::mt19937_64 random(1);
  for (int round = 0; round < 20; ++round) {
    for (int command = 0; command < 25; ++command) {
      const std::size_t length = random() % (command % 2 == 0 ? 12 : kHalf / 2);
      const std::size_t from = random() % (kHalf - length);
      const std::size_t to = kHalf + random() % (kHalf - length);
      Bytes bytes(length);
      for (std::uint8_t& byte : bytes) byte = random();
      commands->update(bytes, {&buffer, from, length});
      std::ranges::copy(bytes, &expected[from]);
      if (random() % 3 == 0) {
        commands->barrier();
        commands->copy({&buffer, from, length}, {&buffer, to, length});
        std::ranges::copy(bytes, &expected[to]);
      } else {
        const std::uint64_t pattern = random();
        const std::size_t size = std::size_t{1} << random() % 4;
        commands->fill({&buffer, to, length}, pattern, size);
        for (std::size_t i = 0; i < length; ++i) expected[to + i] = pattern >> 8 * (i % size);
      }
      commands->barrier();
    }
    flush();
    ASSERT_EQ(contents(buffer), expected) << "round " << round;
  }
}

TEST_P(Commands, AnUpdateThatIsRecordedAgainHasItsNewBytes) {
  const M::Buffer target = zeros(2);
  for (std::uint8_t value = 1; value < 5; ++value) {
    commands->update(Bytes{value, 9}, {&target});
    flush();
    EXPECT_THAT(contents(target), ElementsAre(value, 9));
  }
}

TEST_P(Commands, MayBeEmpty) {
  const M::Buffer nothing = zeros(0);
  const M::Buffer one = holding(Bytes{4});
  flush();
  commands->barrier();
  commands->fill({&nothing}, 1, 4);
  commands->copy({&nothing}, {&one, 1});
  commands->copy({&one}, {&one});
  flush();
  EXPECT_THAT(contents(one), ElementsAre(4));
}

}  // namespace
}  // namespace Testing
