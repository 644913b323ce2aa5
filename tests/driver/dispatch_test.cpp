// Device code, on every driver.

#include "driver/rig.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

using Dispatches = OnDevice;
INSTANTIATE_TEST_SUITE_P(, Dispatches, kAllDevices, device_name);

TEST_P(Dispatches, CoverTheirGridWithTheirConstantsAndOffsets) {
  const M::Buffer input = holding(counting(16 + 60));
  const M::Buffer output = zeros(4 * (32 + 61));
  affine({&input, 64}, {&output, 128}, {3, 4, 5}, 1, 100);
  affine({&input}, {&output}, {1, 0, 1}, 1, 7);
  flush();
  Words expected(32 + 61);
  std::ranges::copy(counting(60, 116), &expected[32]);
  EXPECT_EQ(contents<Words>(output), expected);
}

TEST_P(Dispatches, OfALongChainFollowTheirArgumentsFromCallToCall) {
  constexpr std::uint32_t kPairs = 100;
  const M::Cancellation never;
  const std::array buffers{zeros(16), zeros(16), zeros(16)};
  // As in decoding: the same kernels, with one of a constant, a grid and a buffer changed, or none.
  const std::array<std::uint32_t, 3> calls[] = {{1, 2, 1}, {1, 2, 1}, {1, 2, 1}, {2, 2, 1},
                                                {3, 2, 1}, {3, 4, 1}, {3, 4, 2}, {1, 2, 1}};
  for (const auto& [bias, width, middle] : calls) {
    commands->reset();
    for (const M::Buffer& buffer : buffers) commands->fill({&buffer}, 0, 4);
    commands->barrier();
    for (std::uint32_t pair = 0; pair < kPairs; ++pair) {
      affine({&buffers[0]}, {&buffers[middle]}, {width, 1, 1}, 1, bias);
      affine({&buffers[middle]}, {&buffers[0]}, {width, 1, 1}, 1, 0);
    }
    commands->finish();
    run({}, bias == 3 ? &never : nullptr);
    Words expected(width, kPairs * bias);
    expected.resize(4);
    EXPECT_EQ(contents<Words>(buffers[0]), expected);
    EXPECT_EQ(contents<Words>(buffers[middle]), expected);
  }
}

TEST_P(Dispatches, RunAfterTheirMemoryAndCodeWereReplaced) {
  for (std::uint32_t round = 1; round <= 3; ++round) {
    // Too large for a pool to keep, so its handle may come back.
    const M::Buffer output = device->allocate(257 << 20, M::MemoryKind::Device).slice(0, 4);
    const M::Buffer input = holding(Words{round});
    affine({&input}, {&output}, {1, 1, 1}, 2, 0);
    flush();
    EXPECT_THAT(contents<Words>(output), ElementsAre(2 * round));
    if (round == 2) kernels.reset();
  }
}

TEST_P(Dispatches, AreTimedOnTheHostsClock) {
  ASSERT_TRUE(device->profile_support().dispatch_times);
  constexpr std::uint32_t kCount = 70;
  const M::Buffer a = zeros(4 * 1024), b = zeros(4 * 1024);
  for (std::uint32_t tag = 0; tag < kCount; ++tag) {
    affine({&a}, {&b}, {tag == 0 ? 1024 : tag, 1, 1}, 1, 1, tag);
    commands->copy({&b}, {&a});
    commands->barrier();
  }
  commands->finish();
  for (int call = 0; call < 2; ++call) {
    std::vector<M::DispatchTime> times;
    std::int64_t last_ns = M::host_time_ns();
    run({}, nullptr, &times);
    ASSERT_EQ(times.size(), kCount);
    for (std::uint32_t tag = 0; tag < kCount; ++tag) {
      EXPECT_EQ(times[tag].tag, tag);
      EXPECT_EQ(times[tag].executable, kernels.get());
      EXPECT_LE(last_ns, times[tag].start_ns);
      EXPECT_LE(times[tag].start_ns, last_ns = times[tag].end_ns);
    }
    EXPECT_THAT(times[3].workgroups, ElementsAre(3, 1, 1));
    EXPECT_LT(times[0].start_ns, times[0].end_ns);
    EXPECT_LE(last_ns, M::host_time_ns());
  }
  EXPECT_EQ(contents<Words>(a)[0], 2 * kCount);
}

TEST_P(Dispatches, AreCheckedAgainstTheirFunction) {
  kernels = load("kernels");
  EXPECT_THAT(kernels->functions(), ElementsAre(testing::FieldsAre("affine", 2, 2)));
  EXPECT_EQ(kernels->find_function("other"), std::nullopt);
  EXPECT_THAT([&] { commands->dispatch({kernels.get(), 1}); }, Raises("E3430", "no such"));
  EXPECT_THAT([&] { commands->dispatch({kernels.get(), 0}); }, Raises("E3430", "2 constants"));
}

TEST_P(Dispatches, NeedCodeOfTheDevicesFormat) {
  for (const char* format : {"embedded-elf-x86_64", "vulkan-spirv-fb", "cuda-nvptx-fb", "other"}) {
    EXPECT_THAT([&] { return device->load_executable(format, Bytes(200), {}, {}); },
                Raises("E3410"));
  }
}

using GpuDispatches = OnDevice;
INSTANTIATE_TEST_SUITE_P(, GpuDispatches, kGpus, device_name);

TEST_P(GpuDispatches, RefuseCodeThatIsCutShort) {
  const Bytes whole = program("kernels", backend());
  for (std::size_t size = 0; size + 8 < whole.size(); size += 7) {
    Bytes cut(whole.begin(), whole.begin() + size);
    EXPECT_THAT([&] { return device->load_executable(format(), cut, {}, {}); }, Raises("E3410"));
    if (size < 64) continue;
    // Now with a header that agrees.
    const std::uint64_t contents_size = size - 64;
    std::memcpy(&cut[8], &contents_size, sizeof contents_size);
    if (size + 100 > whole.size()) continue;  // The last tables may be only for debuggers.
    EXPECT_THAT([&] { return device->load_executable(format(), cut, {}, {}); }, Raises("E3410"));
  }
}

TEST_P(GpuDispatches, RefuseWhatTheDeviceCannotTake) {
  const M::Buffer a = zeros(64), b = zeros(64);
  affine({&a}, {&b}, {1, 0xFFFF'FFFF, 0xFFFF'FFFF}, 1, 1);
  EXPECT_THAT([&] { flush(); }, Raises("E3431", "workgroups"));
  commands->reset();
  affine({&a}, {&b}, {1, 1, 1}, 1, 1);
  flush();
  EXPECT_EQ(contents<Words>(b)[0], 1);
}

}  // namespace
}  // namespace Testing
