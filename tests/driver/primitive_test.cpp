// Kernel primitives on GPUs. Those of the CPU are tested in tests/graphrt.

#include <dlfcn.h>

#include "driver/mirror.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

class Primitives : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (device) kernels = load("placeholder", mirror.primitives());
  }
  void TearDown() override { close(); }

  Mirror mirror;
};
INSTANTIATE_TEST_SUITE_P(, Primitives, kGpus, device_name);

TEST_P(Primitives, RunTheirLaunchesInOrderOnScratchOfTheirOwn) {
  // The second round needs more scratch memory, and the third less.
  for (const std::uint32_t count : {3, 1000, 5}) {
    const M::Buffer input = holding(counting(count));
    const M::Buffer first = holding(counting(count, 10)), second = holding(counting(count, 20));
    const M::Buffer a = zeros(input.size()), b = zeros(input.size());
    Mirror::record(*this, *kernels, input, first, a);
    Mirror::record(*this, *kernels, input, second, b);
    flush();
    EXPECT_EQ(contents<Words>(a), Words(count, count + 9));
    EXPECT_EQ(contents<Words>(b), Words(count, count + 19));
  }
}

TEST_P(Primitives, FailTheirCallAloneAndWhatWaitsForIt) {
  const M::Buffer input = zeros(8), output = zeros(8), weights = holding(Words{1, ~0U});
  Mirror::record(*this, *kernels, input, weights, output);
  commands->finish();
  const auto after = device->create_command_buffer();
  after->fill({&input}, 1, 1);
  after->finish();
  const auto timeline = device->create_timeline();
  const M::TimePoint first{timeline.get(), 1}, second{timeline.get(), 2};
  queue->submit({{}, commands.get(), {}, {&first, 1}});
  queue->submit({{&first, 1}, after.get(), {}, {&second, 1}});
  EXPECT_THAT([&] { timeline->wait(2); }, Raises("E3420", "`mln_mirror` failed: a weight is -1"));

  EXPECT_THAT([&] { run(); }, Raises("E3420"));
  weights.write(4, Bytes{2, 0, 0, 0});
  run();
  EXPECT_THAT(contents<Words>(output), ElementsAre(2, 1));
}

TEST_P(Primitives, MayRefuseTheirConstants) {
  const M::Buffer nothing = zeros(0);
  Mirror::record(*this, *kernels, nothing, nothing, nothing);
  EXPECT_THAT([&] { flush(); }, Raises("E3420", "nothing to mirror"));
}

TEST_P(Primitives, AreTimedAsOneDispatch) {
  const M::Buffer input = zeros(8), output = zeros(8);
  Mirror::record(*this, *kernels, input, input, output);
  commands->finish();
  std::vector<M::DispatchTime> times;
  run({}, nullptr, &times);
  ASSERT_EQ(times.size(), 1);
  EXPECT_THAT(times[0].workgroups, ElementsAre(2, 1, 1));
}

TEST_P(Primitives, MustExistForAGpuWithTheGraphsOperands) {
  EXPECT_THAT([&] { return load("placeholder"); }, Raises("E3411", "`mln_mirror`"));
  M::KernelPrimitive other{"mln_mirror"};
  EXPECT_THAT([&] { return load("placeholder", {&other, 1}); }, Raises("E3411"));
  M::GpuPrimitive wider = *mirror.primitives()[0].gpu;
  ++wider.binding_count;
  other.gpu = &wider;
  EXPECT_THAT([&] { return load("placeholder", {&other, 1}); },
              Raises("E3410", "in place of 3 and 4"));
}

TEST_P(Primitives, GiveTheirProductToCublas) {
  const auto has_cublas = [] {
    return dlopen("libcublas.so.13", RTLD_LAZY) || dlopen("libcublas.so.12", RTLD_LAZY);
  };
  if (backend() != "cuda" || !has_cublas()) GTEST_SKIP() << "needs CUDA and cuBLAS";
  using Floats = std::vector<float>;
  // TF32 would lose the last bit of the first.
  const M::Buffer input = holding(Floats{1 + 0x1p-20F, 0, 0, 0, 1, 2, 3, 4});
  const M::Buffer weights = holding(Floats{1, 0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 1});
  const M::Buffer output = zeros(weights.size());
  Mirror::record(*this, *kernels, input, weights, output, 2, 3);
  flush();
  EXPECT_THAT(contents<Floats>(output.slice(0, 24)),
              ElementsAre(1 + 0x1p-20F, 0, 1 + 0x1p-20F, 1, 2, 10));
}

}  // namespace
}  // namespace Testing
