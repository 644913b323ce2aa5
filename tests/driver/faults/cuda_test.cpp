// The CUDA driver against `fake_cuda.hpp`: its calls, errors and leaks. No kernel runs.

#include <dlfcn.h>

#include <set>

#include "driver/faults/fake_cuda.hpp"
#include "driver/mirror.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

std::uint64_t address_of(const M::Buffer& buffer) {
  std::uint64_t address = 0;
  buffer.device_memory()->with_cuda_address([&](void* start) {
    EXPECT_EQ(FakeCuda::context_depth(), 1);
    address = reinterpret_cast<std::uint64_t>(start);
  });
  return address + buffer.device_offset();
}

class Cuda : public testing::Test, public Rig {
 protected:
  void SetUp() override {
    ASSERT_NE(dlopen(FAKE_CUBLAS, RTLD_NOW), nullptr);
    fake.major_versions = {9};
    fake.failing_call = 0;
    fake.on_work = nullptr;
    fake.calls.clear();
    fake.log.clear();
    open("cuda://0");
  }

  void TearDown() override { close_and_check(); }

  void close_and_check() {
    close();
    EXPECT_THAT(std::exchange(fake.misuses, {}), ElementsAre());
    for (const auto& [handle, object] : std::exchange(fake.objects, {})) {
      ADD_FAILURE() << "leaked: " << object->kind;
    }
    EXPECT_EQ(std::exchange(fake.context_references, 0), 0);
    EXPECT_EQ(FakeCuda::context_depth(), 0);
  }

  FakeCuda::State& fake = FakeCuda::state();
  Mirror mirror;
};

TEST_F(Cuda, ListsAndOpensOnlyTheGpusThatCanRunItsCode) {
  close();
  fake.major_versions = {7, 8};
  const M::DriverRegistry drivers;
  auto listed = drivers.devices();
  std::erase_if(listed, [](const M::DeviceInfo& info) { return info.driver != "cuda"; });
  EXPECT_THAT(listed, ElementsAre(FieldsAre("cuda", "1", "Fake 1")));
  EXPECT_EQ(drivers.open("cuda://1")->info().uri(), "cuda://1");
  EXPECT_THAT([&] { return drivers.open("cuda"); }, Raises("E3406", "compute capability 8.0"));
  EXPECT_THAT([&] { return drivers.open("cuda://2"); }, Raises("E3404", "number of GPUs is 2"));
  fake.major_versions = {};
  EXPECT_THAT([&] { return drivers.open("cuda://0"); }, Raises("E3404", "CUDA_ERROR_NO_DEVICE"));
}

TEST_F(Cuda, WaitsForItsTransfers) {
  const Words words = counting(2'500'000);
  const M::Buffer a = holding(words), b = zeros(a.size());
  commands->copy({&a}, {&b});
  commands->barrier();
  commands->fill({&a, 1, 9}, 0x0102, 2);
  flush();
  EXPECT_TRUE(contents<Words>(b) == words);
  EXPECT_THAT(contents(a.slice(0, 11)), ElementsAre(0, 2, 1, 2, 1, 2, 1, 2, 1, 2, 0));
}

TEST_F(Cuda, ARepeatedPlanBecomesAGraphOfWhichOnlyChangesAreUpdated) {
  const M::Buffer a = zeros(64), b = zeros(64);
  const auto step = [&](std::uint32_t position) {
    affine({&a}, {&b}, {2, 3, 4}, 5, 6);
    affine({&b, 16}, {&a}, {position, 1, 1}, 7, position);
    affine({&a}, {&b}, {1, 1, 1}, 8, 9);
    commands->copy({&b}, {&a});
    commands->barrier();
    affine({&a}, {&b}, {1, 1, 1}, position, 0);
    fake.calls.clear();
    flush();
    const std::uint64_t x = address_of(a), y = address_of(b);
    const auto launch = [](auto arguments, unsigned width, unsigned height = 1,
                           unsigned depth = 1) {
      return FieldsAre("affine", arguments, ElementsAre(width, height, depth, 1, 1, 1));
    };
    EXPECT_THAT(
        std::exchange(fake.log, {}),
        ElementsAre(launch(ElementsAre(x, y, 5, 6), 2, 3, 4),
                    launch(ElementsAre(y + 16, x, 7, position), position),
                    launch(ElementsAre(x, y, 8, 9), 1), launch(ElementsAre(x, y, position, 0), 1)));
  };
  step(1);
  EXPECT_EQ(fake.calls["cuGraphCreate"], 0);
  for (std::uint32_t position = 2; position <= 6; ++position) step(position);
  EXPECT_EQ(fake.calls["cuGraphCreate"], 0);
  EXPECT_EQ(fake.calls["cuGraphLaunch"], 1);
  EXPECT_EQ(fake.calls["cuGraphExecKernelNodeSetParams_v2"], 1);
  EXPECT_EQ(fake.calls["cuLaunchKernel"], 1);
  step(6);
  EXPECT_EQ(fake.calls["cuGraphExecKernelNodeSetParams_v2"], 0);
}

TEST_F(Cuda, AProductGoesToCublasInItsColumnMajorTerms) {
  kernels = load("placeholder", mirror.primitives());
  EXPECT_EQ(fake.calls["cuModuleLoadDataEx"], 0);
  const M::Buffer input = zeros(2 * 4 * 4), weights = zeros(3 * 4 * 4), output = zeros(2 * 3 * 4);
  Mirror::record(*this, *kernels, input, weights, output, 2, 3);
  flush();
  ASSERT_EQ(fake.log.size(), 2);
  const std::uint64_t scratch = fake.log[0].arguments.at(3);
  EXPECT_THAT(fake.log[1].arguments,
              ElementsAre(scratch, address_of(input), address_of(output), M::Cuda::CUBLAS_OP_T,
                          M::Cuda::CUBLAS_OP_N, 3, 2, 4, 4, 4, 3));
}

TEST_F(Cuda, ACancellationStopsALongPlanPartWay) {
  const M::Buffer a = zeros(4), b = zeros(4);
  for (int step = 0; step < 1000; ++step) affine({&a}, {&b}, {1, 1, 1}, 1, 1);
  commands->finish();
  M::Cancellation cancellation;
  fake.on_work = [&] { cancellation.request(); };
  EXPECT_THAT([&] { run({}, &cancellation); }, Raises("E3500"));
  fake.on_work = nullptr;
  EXPECT_EQ(fake.log.size(), 128);
  run();
  EXPECT_EQ(fake.log.size(), 1128);
}

TEST_F(Cuda, CodeThatDoesNotCompileComesWithTheLog) {
  Bytes code = program("kernels", "cuda");
  const std::string_view target = "sm_80";
  *std::ranges::search(code, target).begin() = 'x';
  EXPECT_THAT([&] { return device->load_executable(format(), code, {}, {}); },
              Raises("E3410", "unknown target"));
}

TEST_F(Cuda, AFailureOfAnyOneCallIsADiagnosticAndLeaksNothing) {
  const auto use_everything = [&] {
    open("cuda://0");
    const auto placeholder = load("placeholder", mirror.primitives());
    const M::Buffer a = holding(Words(12)), b = zeros(48);
    for (std::uint32_t call = 0; call < 6; ++call) {
      commands->reset();
      commands->fill({&b, 1}, 1, 1);
      commands->barrier();
      affine({&a}, {&b}, {1, 1, 1}, 1, call);
      Mirror::record(*this, *placeholder, a, a, b, 2, 3);
      commands->finish();
      std::vector<M::DispatchTime> times;
      run({}, nullptr, call == 5 ? &times : nullptr);
    }
    return contents(b);
  };
  close();
  fake.call_count = 0;
  use_everything();
  const long calls = fake.call_count;
  close_and_check();

  using namespace M::Cuda;
  const std::pair<CUresult, std::set<std::string>> failures[] = {
      {CUDA_ERROR_OUT_OF_MEMORY, {"E3404", "E3423", "E3424", "E3425"}},
      {CUDA_ERROR_ILLEGAL_ADDRESS, {"E3404", "E3423", "E3425"}},
      {1, {"E3404", "E3410", "E3423", "E3425"}}};
  for (const auto& [failure, expected] : failures) {
    std::set<std::string> codes;
    for (long call = 1; call <= calls; ++call) {
      SCOPED_TRACE(Mln::message("call {} returns {}", call, failure));
      fake.call_count = 0;
      fake.failing_call = call;
      fake.failure = failure;
      try {
        use_everything();  // A pool tries again, and cuBLAS is optional.
      } catch (const Mln::Diagnostic& diagnostic) {
        codes.insert(diagnostic.code());
        EXPECT_NE(diagnostic.help(), "");
        const bool is_lost = device && device->query("mln.device", "lost") == 1;
        if (device) {
          EXPECT_EQ(is_lost, diagnostic.code() == "E3423");
        }
      }
      close_and_check();
    }
    EXPECT_EQ(codes, expected);
  }
}

}  // namespace
}  // namespace Testing
