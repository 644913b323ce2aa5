#include <mlrt/driver.hpp>

#include "support/diagnostics.hpp"

TEST(OmittedDrivers, NameTheirOptionsAndListNothing) {
  const M::DriverRegistry drivers;
  EXPECT_THAT([&] { return drivers.open("vulkan://"); },
              Testing::Raises("E3403", "-DMLN_ENABLE_VULKAN=ON"));
  EXPECT_THAT([&] { return drivers.open("cuda://0"); },
              Testing::Raises("E3403", "-DMLN_ENABLE_CUDA=ON"));
  EXPECT_THAT(drivers.devices(),
              testing::Each(testing::Field(&M::DeviceInfo::driver, testing::StartsWith("local-"))));
}
