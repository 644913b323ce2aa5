#include "gpu_kernels/harness.hpp"

#include <cstdlib>
#include <map>

#include <mln/error.hpp>

#include "mlrt/kernels/primitives.hpp"
#include "support/validation_log.hpp"

namespace M::Kernels {
namespace {

KernelPrimitive primitive_named(const std::string& name) {
  const auto all = standard_primitives(InstructionSet::Reference);
  return all.at(std::ranges::find(all, name, &KernelPrimitive::name) - all.begin());
}

// The tests share each device, so that it compiles a kernel once. It closes before `main` returns.
class Runners : public testing::Environment {
 public:
  void TearDown() override { opened.clear(); }

  std::map<std::string, std::unique_ptr<Runner>> opened;
};

auto* const kRunners = static_cast<Runners*>(testing::AddGlobalTestEnvironment(new Runners));

}  // namespace

Floats floats_of(const Bytes& bytes) {
  const auto* first = reinterpret_cast<const float*>(bytes.data());
  return {first, first + bytes.size() / sizeof(float)};
}

Bytes reference(Call call) {
  std::vector<std::int64_t> operands;
  for (Bytes& tensor : call.tensors) {
    tensor.reserve(1);  // As in a graph, an empty tensor has an address.
    operands.insert(operands.end(), {reinterpret_cast<std::intptr_t>(tensor.data()), 0});
  }
  operands.insert(operands.end(), call.scalars.begin(), call.scalars.end());
  operands.insert(operands.end(), {0, 1});
  const KernelPrimitive primitive = primitive_named(call.name);
  KernelContext context{nullptr, primitive.user_data, nullptr};
  EXPECT_EQ(primitive.function(operands.data(), &context, nullptr), 0) << context.error;
  return call.tensors.back();
}

testing::AssertionResult are_close(const Bytes& actual, const Bytes& expected, double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "sizes differ";
  const Floats got = floats_of(actual);
  const Floats wanted = floats_of(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double a = got[i];
    const double b = wanted[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (std::isfinite(b) && std::abs(a - b) <= tolerance * std::fmax(std::abs(b), 1)) continue;
    return testing::AssertionFailure() << "element " << i << " is " << a << ", not " << b;
  }
  return testing::AssertionSuccess();
}

void GpuTest::SetUp() {
  auto& runner = kRunners->opened[GetParam()];
  if (!runner && GetParam() == "emulated") {
    const char* library = std::getenv("PLEX_EMULATED_KERNELS");
    if (library == nullptr) GTEST_SKIP() << "PLEX_EMULATED_KERNELS names no library";
    runner = emulated_runner(library);
  }
  try {
    if (!runner) runner = device_runner(GetParam());
  } catch (const Mln::Diagnostic& absence) {
    if (absence.code() != "E3403" && absence.code() != "E3404") throw;
    GTEST_SKIP() << absence.what();
  }
  runner_ = runner.get();
}

std::string GpuTest::run(Call& call) {
  const std::vector<std::uint32_t> constants(call.scalars.begin(), call.scalars.end());
  return runner_->run(primitive_named(call.name), call.tensors, constants);
}

Bytes GpuTest::result(const Call& call) {
  Call done = call;
  EXPECT_EQ(run(done), "") << call.name;
  for (std::size_t i = 0; i + 1 < call.tensors.size(); ++i) {
    EXPECT_TRUE(done.tensors[i] == call.tensors[i]) << call.name << " changed tensor " << i;
  }
  return done.tensors.back();
}

std::string GpuTest::failure(Call call) {
  return run(call);
}

Floats GpuTest::random(std::int64_t count, float deviation) {
  // Uniform, since an unoptimized normal distribution would take most of the tests' time.
  Floats values(count);
  for (float& value : values) {
    value =
        static_cast<float>(static_cast<std::int32_t>(generator_())) * 0x1.bb67aep-31F * deviation;
  }
  return values;
}

std::int64_t GpuTest::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(generator_() % (high - low + 1));
}

int GpuTest::rounds(int usual) {
  const char* factor = std::getenv("PLEX_GPU_SWEEP");
  return factor == nullptr ? usual : usual * std::stoi(factor);
}

}  // namespace M::Kernels
