// The Vulkan driver behind `faulty_vulkan.cpp`. They fail if there is no device: they are what
// shows that Vulkan and its validation layer really run.

#include <dlfcn.h>
#include <sys/wait.h>

#include "driver/mirror.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

void* const faulty_loader = dlopen(FAULTY_VULKAN, RTLD_NOW | RTLD_LOCAL);

long count(const char* what) {
  return reinterpret_cast<long (*)(const char*)>(dlsym(faulty_loader, "faulty_vulkan_count"))(what);
}

void inject(const std::string& fault) {
  setenv("PLEX_VULKAN_FAULT", fault.c_str(), 1);
}

/// The layer reports any object that outlives its device.
class Vulkan : public testing::Test, public Rig {
 protected:
  void SetUp() override { open("vulkan://"); }
  void TearDown() override {
    close();
    inject("");
    EXPECT_EQ(count("devices"), 0);
  }

  void expect_that_it_works() {
    const M::Buffer input = holding(Words{3}), output = zeros(4);
    commands->reset();
    affine({&input}, {&output}, {1, 1, 1}, 2, 1);
    flush();
    EXPECT_THAT(contents<Words>(output), ElementsAre(7));
  }

  bool is_lost() const { return device->query("mln.device", "lost") == 1; }

  Mirror mirror;
};

TEST_F(Vulkan, TheLayerNoticesAMissingBarrier) {
  if (!ValidationLog::kIsOn) GTEST_SKIP() << "the layer is off under a sanitizer";
  const M::Buffer a = zeros(4), b = zeros(4);
  affine({&a}, {&b}, {1, 1, 1}, 1, 1);
  commands->copy({&b}, {&a});
  inject("no-barriers");
  flush();
  EXPECT_THAT(validation_log.take(), testing::HasSubstr("SYNC-HAZARD-READ-AFTER-WRITE"));
}

TEST_F(Vulkan, AnAbsentOrUnfitDeviceIsNeitherListedNorOpened) {
  const M::DriverRegistry drivers;
  const auto is_listed = [&] {
    return std::ranges::count(drivers.devices(), "vulkan", &M::DeviceInfo::driver) != 0;
  };
  EXPECT_TRUE(is_listed());
  inject("no-int8");
  EXPECT_THAT([&] { return drivers.open("vulkan://"); }, Raises("E3406", "lacks `shaderInt8`"));
  EXPECT_FALSE(is_listed());

  inject("");
  setenv("VK_DRIVER_FILES", "/nonexistent.json", 1);
  EXPECT_THAT([&] { return drivers.open("vulkan://"); }, Raises("E3404", "`mesa-vulkan-drivers`"));
  EXPECT_FALSE(is_listed());
  unsetenv("VK_DRIVER_FILES");
  std::ignore = validation_log.take();  // The loader's complaint.
}

TEST_F(Vulkan, ALostDeviceFailsEverythingUntilItIsOpenedAnew) {
  for (const char* fault : {"lost", "lost-running"}) {
    const M::Buffer a = zeros(4), b = zeros(4);
    // Several batches, of which some are on the device when it is lost.
    for (int step = 0; step < 150; ++step) affine({&a}, {&b}, {1, 1, 1}, 1, 1);
    EXPECT_FALSE(is_lost());
    inject(fault);
    EXPECT_THAT([&] { flush(); }, Raises("E3423", "VK_ERROR_DEVICE_LOST"));
    inject("");
    EXPECT_TRUE(is_lost());
    EXPECT_THAT([&] { run(); }, Raises("E3423", "load the application again"));
    EXPECT_THAT([&] { return contents(a); }, Raises("E3423"));
    EXPECT_THAT([&] { return zeros(1); }, Raises("E3423"));

    // GraphRT drains a queue this way.
    const auto timeline = device->create_timeline();
    const M::TimePoint drained{timeline.get(), 1};
    queue->submit({.signals = {&drained, 1}});
    timeline->wait(1);

    open("vulkan://");
    expect_that_it_works();
  }
}

TEST_F(Vulkan, ATransferMayBeWhatFindsItLost) {
  const M::Buffer buffer = zeros(9 << 20);
  inject("lost-running");
  EXPECT_THAT([&] { return contents(buffer); }, Raises("E3423"));
  EXPECT_TRUE(is_lost());
}

TEST_F(Vulkan, ExhaustedMemoryIsThereAgainOnceItIsFreed) {
  constexpr std::size_t kMiB = 1 << 20;
  inject(Mln::message("memory={}", 100 * kMiB));
  const auto take = [&](std::size_t size) { return device->allocate(size, M::MemoryKind::Device); };
  std::vector<M::Buffer> held;
  EXPECT_THAT(
      [&] {
        while (true) held.push_back(take(kMiB));
      },
      Raises("E3424", "smaller input"));
  EXPECT_EQ(held.size(), 100);
  EXPECT_THAT([&] { return contents(held[0]); }, Raises("E3424"));
  EXPECT_FALSE(is_lost());

  // The pool must give its spare slabs back, for staging and for one large buffer.
  held.resize(1);
  EXPECT_EQ(contents(held[0]).size(), kMiB);
  held = {take(80 * kMiB)};
  expect_that_it_works();
}

TEST_F(Vulkan, HundredsOfWeightsShareAFewAllocations) {
  const long before = count("allocations");
  std::vector<M::Buffer> weights(600);
  for (M::Buffer& weight : weights) weight = device->allocate(500'000, M::MemoryKind::Device);
  EXPECT_LT(count("allocations") - before, 12);
}

TEST_F(Vulkan, APlanIsRecordedOnceWhileItsResultsAlternate) {
  const M::Buffer input = holding(Words{3});
  const std::array outputs{zeros(4), zeros(4)};
  const long before = count("recordings");
  for (int call = 0; call < 10; ++call) {
    affine({&input}, {&outputs[call % 2]}, {1, 1, 1}, 2, 1);
    flush();
  }
  EXPECT_EQ(count("recordings") - before, 2);
}

TEST_F(Vulkan, APrimitiveIsCompiledOnceAndOnlyWhenItRuns) {
  const long before = count("pipelines");
  const M::Buffer input = zeros(4), output = zeros(4);
  for (int copy = 0; copy < 2; ++copy) {
    kernels = load("placeholder", mirror.primitives());
    EXPECT_EQ(count("pipelines") - before, copy);
    Mirror::record(*this, *kernels, input, input, output);
    flush();
  }
  EXPECT_EQ(count("pipelines") - before, 1);
}

TEST_F(Vulkan, OperandsPastItsLimitsAreRefused) {
  const M::Buffer a = zeros(64);
  if (!device->info().name.starts_with("llvmpipe")) GTEST_SKIP() << "these are lavapipe's limits";
  const M::Buffer large = device->allocate(129 << 20, M::MemoryKind::Device);
  affine({&large}, {&a}, {1, 1, 1}, 1, 1);
  EXPECT_THAT([&] { flush(); }, Raises("E3431", "134217728 bytes"));
  commands->reset();
  affine({&large, 4, 4}, {&a}, {1, 1, 1}, 1, 1);
  EXPECT_THAT([&] { flush(); }, Raises("E3430", "aligned"));
}

TEST_F(Vulkan, AForkedChildIsToldAndLeavesTheParentsDeviceAlone) {
  M::Buffer buffer = zeros(4);
  commands->fill({&buffer}, 1, 1);
  commands->finish();
  // The queue's thread is waiting for this when the process forks.
  const auto timeline = device->create_timeline();
  const M::TimePoint go{timeline.get(), 1};
  queue->submit({{&go, 1}});
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_THAT([&] { run(); }, Raises("E3423", "before `fork`"));
    EXPECT_THAT([&] { timeline->wait(1); }, Raises("E3423"));
    EXPECT_THAT([&] { return contents(buffer); }, Raises("E3423"));
    buffer = {};
    close();
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  timeline->signal(1);
  expect_that_it_works();
}

TEST(VulkanDeathTest, AStaticObjectMayHoldADeviceUntilTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto host = [] {
    // It runs last, and forestalls a search for leaks: an exiting process frees no device.
    std::atexit([] { _exit(0); });
    static Rig rig;
    static M::Buffer buffer;
    rig.open("vulkan://");
    buffer = rig.zeros(8);
    rig.affine({&buffer, 0, 4}, {&buffer, 0, 4}, {1, 1, 1}, 1, 1);
    rig.flush();
    std::exit(0);
  };
  EXPECT_EXIT(host(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace Testing
