// Allocations, and the host's reads and writes of them, on every driver.

#include <random>

#include "driver/rig.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

using Memory = OnDevice;
INSTANTIATE_TEST_SUITE_P(, Memory, kAllDevices, device_name);

TEST_P(Memory, IsReadAndWrittenAtOddPlacesAndInBulk) {
  // Several times what a GPU driver stages at once.
  const Words words = counting(2'500'001);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size() - 1);
  const M::Buffer buffer = zeros(bytes.size() + 4);
  buffer.write(3, bytes);
  const Bytes read = contents(buffer.slice(3, bytes.size()));
  EXPECT_EQ(std::memcmp(read.data(), bytes.data(), bytes.size()), 0);
  EXPECT_THAT(contents(buffer.slice(1, 8)), ElementsAre(0, 0, 0, 0, 0, 0, 1, 0));
  EXPECT_THAT(contents(buffer.slice(buffer.size() - 1, 1)), ElementsAre(0));
}

TEST_P(Memory, IsZeroWhenAskedEvenIfItWasUsedBefore) {
  for (const std::size_t size : {1, 1001, 70'003}) {
    std::ignore = holding(Bytes(size, 0xFF));
    EXPECT_TRUE(contents(zeros(size)) == Bytes(size));
  }
}

TEST_P(Memory, OfManyAllocationsNeverOverlaps) {
  std::mt19937 random(1);
  std::vector<std::pair<M::Buffer, Bytes>> live(60);
  for (int step = 0; step < 300; ++step) {
    auto& [buffer, bytes] = live[random() % live.size()];
    ASSERT_TRUE(contents(buffer) == bytes);
    bytes.assign(random() % (std::size_t{2} << random() % 19), step);
    buffer = holding(bytes, random() % 4 == 0 ? M::MemoryKind::HostVisible : M::MemoryKind::Device);
    ASSERT_TRUE(device->can_bind(buffer));
  }
  for (const auto& [buffer, bytes] : live) EXPECT_TRUE(contents(buffer) == bytes);
}

TEST_P(Memory, OutlivesItsDevice) {
  const M::Buffer on_device = holding(Bytes{1, 2});
  const M::Buffer on_host = holding(Bytes{3}, M::MemoryKind::HostVisible);
  close();
  on_device.write(1, on_host.bytes());
  EXPECT_THAT(contents(on_device), ElementsAre(1, 3));
}

TEST_P(Memory, IsBoundWhenAlignedAndUnderAnotherOwner) {
  const M::Buffer host = device->allocate(200, M::MemoryKind::HostVisible);
  const M::Buffer own = zeros(200);
  const auto owner = std::make_shared<int>();
  const M::Buffer rewrapped =
      own.is_host_visible()
          ? M::Buffer::wrap(own.mutable_bytes(), owner)
          : M::Buffer::on_device({owner, own.device_memory()}, own.device_offset() + own.size());
  for (const M::Buffer& buffer :
       {host, own, rewrapped, M::Buffer::wrap(host.mutable_bytes(), owner)}) {
    EXPECT_TRUE(device->can_bind(buffer.slice(128, 5)));
    EXPECT_FALSE(device->can_bind(buffer.slice(4, 5)));
  }
}

using GpuMemory = OnDevice;
INSTANTIATE_TEST_SUITE_P(, GpuMemory, kGpus, device_name);

TEST_P(GpuMemory, OfOthersIsRefused) {
  const M::Buffer own = zeros(8);
  EXPECT_FALSE(own.is_host_visible());
  const auto other = M::DriverRegistry().open(GetParam());
  for (const M::Buffer& foreign : {M::Buffer::zeroed(8), other->allocate(8, M::MemoryKind::Device),
                                   other->allocate(8, M::MemoryKind::HostVisible)}) {
    EXPECT_FALSE(device->can_bind(foreign));
    EXPECT_THAT([&] { commands->copy({&own}, {&foreign}); }, Raises("E3430", "not in memory"));
  }
  commands->copy({&own, 0, 4}, {&own, 2, 4});
  EXPECT_THAT([&] { flush(); }, Raises("E3430", "overlap"));
}

TEST_P(GpuMemory, BeyondTheCardIsRefused) {
  for (const std::size_t size : {std::size_t{1} << 46, ~std::size_t{0}}) {
    EXPECT_THAT([&] { return zeros(size); }, Raises("E3424", "use a smaller input"));
  }
  EXPECT_THAT(contents(zeros(1)), ElementsAre(0));
}

TEST_P(GpuMemory, StaysUsableWhenATransfersCallbackThrows) {
  const M::Buffer buffer = zeros(9 << 20);
  const auto give_up = [](auto) { Mln::raise({1, "enough"}); };
  M::DeviceMemory& memory = *buffer.device_memory();
  EXPECT_THAT([&] { memory.read_pieces(0, buffer.size(), give_up); }, Raises("E1"));
  EXPECT_THAT([&] { memory.write_pieces(0, buffer.size(), give_up); }, Raises("E1"));
  EXPECT_THAT(contents(holding(Bytes{5})), ElementsAre(5));
}

}  // namespace
}  // namespace Testing
