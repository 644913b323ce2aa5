// Finding and opening devices.

#include "driver/rig.hpp"

namespace Testing {
namespace {

TEST(DriverRegistry, OpensWhatItLists) {
  const M::DriverRegistry drivers;
  std::vector<std::string> opened;
  for (const auto& device : drivers.devices())
    opened.push_back(drivers.open(device.uri())->info().uri());
  EXPECT_THAT(opened, testing::IsSupersetOf({"local-task://", "local-sync://"}));
}

TEST(DriverRegistry, GivesADeviceTheThreadsOrThePoolThatWereAskedFor) {
  const auto threads = [](const M::DeviceOptions& options) {
    return M::DriverRegistry().open("local-task", options)->query("hal.dispatch", "concurrency");
  };
  EXPECT_EQ(threads({.threads = 3}), 3);
  EXPECT_EQ(threads({.pool = std::make_shared<M::ThreadPool>(4)}), 4);
}

TEST(DriverRegistry, SaysWhyADeviceDoesNotOpen) {
  const M::DriverRegistry drivers;
  EXPECT_THAT([&] { return drivers.open("abacus://0"); }, Raises("E3401", "`local-task`"));
  EXPECT_THAT([&] { return drivers.open("local-task://1"); }, Raises("E3402", "only one"));
  EXPECT_THAT([&] { return drivers.open("local-sync", {.threads = 2}); },
              Raises("E3402", "use `local-task://`"));
}

TEST(DriverRegistry, SaysWhyAGpuDoesNotOpen) {
  const M::DriverRegistry drivers;
  EXPECT_THAT(drivers.names(), testing::IsSupersetOf({"vulkan", "cuda"}));
  const auto either = [](const char* code, const char* words, const char* option) {
    return testing::AnyOf(Raises(code, words), Raises("E3403", option));
  };
  EXPECT_THAT([&] { return drivers.open("vulkan://1"); },
              either("E3405", "use `vulkan://`", "MLN_ENABLE_VULKAN"));
  EXPECT_THAT([&] { return drivers.open("vulkan", {.threads = 2}); },
              either("E3402", "no threads", "MLN_ENABLE_VULKAN"));
  EXPECT_THAT([&] { return drivers.open("cuda://999"); },
              either("E3404", "`cuda://999`", "MLN_ENABLE_CUDA"));
  for (const char* uri : {"cuda://first", "cuda://-1", "cuda://0x", "cuda://99999999999"}) {
    EXPECT_THAT([&] { return drivers.open(uri); },
                either("E3405", "`cuda://0`", "MLN_ENABLE_CUDA"));
  }
}

}  // namespace
}  // namespace Testing
