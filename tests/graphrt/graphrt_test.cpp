#include <mlrt/graphrt.hpp>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include <mlrt/driver.hpp>

#include "base/mapped_file.hpp"
#include "support/diagnostics.hpp"

namespace {

using Floats = std::vector<float>;
using testing::ElementsAre;
using Testing::Raises;

M::Buffer bytecode() {
  return M::Buffer::copy_of(Mln::MappedFile(PRIMITIVES_MODULE).bytes());
}

M::Tensor tensor(const Floats& values) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(values.data()), 4 * values.size());
  return {M::Buffer::copy_of(bytes), Mln::DType::Float32, {std::ssize(values)}};
}

M::Tensor read_only(const M::Tensor& original) {
  const auto owner = std::make_shared<M::Buffer>(original.buffer());
  return {M::Buffer::wrap_read_only(owner->bytes(), owner), original.dtype(), original.shape()};
}

template <typename T = float>
std::vector<T> values(const M::Tensor& tensor) {
  const auto bytes = tensor.buffer().bytes();
  return {reinterpret_cast<const T*>(bytes.data()),
          reinterpret_cast<const T*>(bytes.data() + bytes.size())};
}

struct ScaleArguments {
  M::KernelBuffer input;
  M::KernelBuffer output;
  std::int64_t factor;
  M::KernelTile tile;
};

/// Sees each tile before it runs.
using Observer = std::function<void(const ScaleArguments&)>;

int scale(void* operands, void* opaque_context, void*) {
  const auto& arguments = *static_cast<const ScaleArguments*>(operands);
  auto& context = *static_cast<M::KernelContext*>(opaque_context);
  if (const auto& observer = *static_cast<Observer*>(context.user_data)) observer(arguments);
  if (arguments.factor == 13 && arguments.tile.index + 1 == arguments.tile.count) {
    context.error = "unlucky factor";
    return 1;
  }
  // By way of the scratch's far end, which would mix up the results if threads shared it.
  volatile float& kept = static_cast<float*>(context.scratch)[M::kKernelScratchBytes / 4 - 1];
  kept = arguments.input.as<float>()[arguments.tile.index];
  arguments.output.as<float>()[arguments.tile.index] = kept * static_cast<float>(arguments.factor);
  return 0;
}

class GraphRT : public testing::Test {
 protected:
  M::ProgramOptions options() {
    const auto provide = [this](std::string_view scope, std::string_view key) {
      parameters_asked.push_back(Mln::message("{}::{}", scope, key));
      return weights.buffer();
    };
    return {provide, {{"test_scale", scale, &observer}}};
  }

  M::Tensor call(std::string_view name, const std::vector<M::Argument>& arguments) {
    return context.invoke(program.function(name), arguments, &cancellation).at(0);
  }

  Observer observer;
  std::vector<std::string> parameters_asked;
  M::Tensor weights = read_only(tensor(Floats(16, 1.5F)));
  M::Cancellation cancellation;
  std::shared_ptr<M::Device> device = M::DriverRegistry().open("local-task://", {.threads = 3});
  M::Program program{bytecode(), device, options()};
  M::ExecutionContext context{program};
};

TEST_F(GraphRT, CallsAKernelPrimitiveForEachTile) {
  EXPECT_THAT(values(call("cube", {tensor({1, -2, 0.5}), 2})), ElementsAre(8, -16, 4));
  EXPECT_THAT(values(call("cube", {tensor({}), 2})), ElementsAre());
}

TEST_F(GraphRT, NamesAKernelPrimitiveThatIsMissing) {
  const M::Program bare(bytecode(), device, {options().parameters, {}});
  EXPECT_THAT([&] { const M::ExecutionContext refused(bare); }, Raises("E3411", "`test_scale`"));
}

TEST_F(GraphRT, ReportsAFailingKernelAndCarriesOn) {
  const auto fail = [&] { call("cube", {tensor(Floats(100, 1)), 13}); };
  EXPECT_THAT(fail, Raises("E3420", "`test_scale` failed: unlucky factor"));
  EXPECT_THAT(fail, Raises("E3420", "dispatch `scale`"));
  EXPECT_THAT(values(call("cube", {tensor({1}), 3})), ElementsAre(27));
}

TEST_F(GraphRT, UsesParametersWhereTheyAreAndAsksForThemOnce) {
  M::ExecutionContext second(program);
  EXPECT_THAT(parameters_asked, ElementsAre("model::weights"));

  std::atomic<const std::uint8_t*> seen;
  observer = [&](const ScaleArguments& tile) { seen = tile.input.as<std::uint8_t>(); };
  const M::Argument factor = 2;
  EXPECT_EQ(values(second.invoke(program.function("scale_weights"), {&factor, 1}).at(0)),
            Floats(16, 3));
  EXPECT_EQ(seen, weights.buffer().bytes().data());
}

TEST_F(GraphRT, NamesAParameterThatIsMissingOrShort) {
  const M::Program none(bytecode(), device, {{}, options().kernels});
  EXPECT_THAT([&] { const M::ExecutionContext refused(none); }, Raises("E3320", "`weights`"));
  weights = tensor({1, 2});
  const M::Program cut(bytecode(), device, options());
  EXPECT_THAT([&] { const M::ExecutionContext refused(cut); }, Raises("E3321", "has 8 bytes"));
}

TEST_F(GraphRT, UpdatesAnOutputArgumentInPlace) {
  const M::Tensor cache = tensor({0, 0, 0, 0});
  call("store", {read_only(tensor({1, 2})), 0, cache});
  const M::Tensor result = call("store", {tensor({3, 4}), 2, cache});
  EXPECT_THAT(values(cache), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(result.buffer().bytes().data(), cache.buffer().bytes().data());
}

TEST_F(GraphRT, RefusesAnUpdateThatItCannotMake) {
  const M::Tensor cache = tensor({0, 0, 0, 0});
  EXPECT_THAT([&] { call("store", {tensor({1, 2}), 0, read_only(cache)}); },
              Raises("E3304", "argument 2 is updated in place, but is read-only"));
  EXPECT_THAT([&] { call("store", {tensor({1, 2}), 3, cache}); }, Raises("E3430", "outside"));
  EXPECT_THAT([&] { call("store", {tensor({1, 2}), -1, cache}); }, Raises("E3430", "outside"));
  EXPECT_EQ(values(cache), Floats(4, 0));
}

TEST_F(GraphRT, CopiesAnInputThatIsMisaligned) {
  const M::Tensor shifted(tensor({9, 1, 2}).buffer().slice(4, 8), Mln::DType::Float32, {2});
  EXPECT_THAT(values(call("cube", {shifted, 1})), ElementsAre(1, 2));
}

TEST_F(GraphRT, SaysWhatIsWrongWithACall) {
  const M::Tensor row = tensor({1, 2});
  const M::Tensor integers(row.buffer(), Mln::DType::Int32, {2});
  EXPECT_THAT([&] { call("cubes", {}); }, Raises("E3303", "`cube`, `scale_weights`"));
  EXPECT_THAT([&] { call("cube", {row}); }, Raises("E3304", "it takes 2, and got 1"));
  EXPECT_THAT([&] { call("cube", {row, row}); },
              Raises("E3304", "is a tensor, and must be an i32"));
  EXPECT_THAT([&] { call("cube", {integers, 1}); },
              Raises("E3304", "is i32[2], and must be f32[2]"));
  EXPECT_THAT([&] { call("store", {row, 0, row}); },
              Raises("E3304", "is f32[2], and must be f32[4]"));
}

TEST_F(GraphRT, SurvivesDivisionsThatTrapOnTheCpu) {
  constexpr std::int32_t kLowest = std::numeric_limits<std::int32_t>::min();
  EXPECT_THAT([&] { call("divide", {1, 0}); }, Raises("E3310", "graph function `divide`"));
  EXPECT_THAT(values<std::int32_t>(call("divide", {kLowest, -1})), ElementsAre(kLowest));
}

TEST_F(GraphRT, ResultsOutliveLaterCallsAndTheirContext) {
  std::vector<M::Tensor> results;
  for (int factor = 1; factor <= 3; ++factor)
    results.push_back(call("cube", {tensor({1}), factor}));
  context = M::ExecutionContext(program);
  EXPECT_THAT(values(results[0]), ElementsAre(1));
  EXPECT_THAT(values(results[1]), ElementsAre(8));
  EXPECT_THAT(values(results[2]), ElementsAre(27));
}

TEST_F(GraphRT, EachContextHasItsOwnGlobals) {
  call("count_calls", {});
  EXPECT_THAT(values<std::int32_t>(call("count_calls", {})), ElementsAre(2));
  context = M::ExecutionContext(program);
  EXPECT_THAT(values<std::int32_t>(call("count_calls", {})), ElementsAre(1));
}

TEST_F(GraphRT, KeepsTemporariesBetweenCallsUntilTheyAreFarTooLarge) {
  std::uint8_t* temporary = nullptr;
  const auto is_resident = [&] {
    const auto page = reinterpret_cast<std::uintptr_t>(temporary) & -getpagesize();
    unsigned char state = 0;
    return mincore(reinterpret_cast<void*>(page), 1, &state) == 0 && (state & 1) != 0;
  };
  const M::Tensor large = tensor(Floats(20'000, 1));
  observer = [&](const ScaleArguments& tile) {
    if (tile.tile.index != 0 || tile.input.base != large.buffer().bytes().data()) return;
    temporary = tile.output.as<std::uint8_t>();
  };
  for (int i = 0; i < 3; ++i) call("cube", {large, 1});
  EXPECT_TRUE(is_resident());
  for (int i = 0; i < 20; ++i) call("cube", {tensor({1}), 1});
  EXPECT_FALSE(is_resident());
}

TEST_F(GraphRT, CancellationStopsAtTheNextDispatch) {
  int tiles = 0;
  observer = [&](const ScaleArguments&) {
    if (++tiles == 2) cancellation.request();
  };
  EXPECT_THAT([&] { call("cube", {tensor({1}), 2}); }, Raises("E3500"));
  EXPECT_EQ(tiles, 2);
  cancellation.reset();
  EXPECT_THAT(values(call("cube", {tensor({1}), 2})), ElementsAre(8));
}

TEST_F(GraphRT, CancellationStopsAnEndlessLoop) {
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    cancellation.request();
  });
  EXPECT_THAT([&] { call("power_until_zero", {1}); }, Raises("E3500"));
}

TEST_F(GraphRT, ContextsShareAProgramAndItsThreadsAtOnce) {
  const M::Program shared(bytecode(), device, options());
  std::vector<std::jthread> sessions;
  for (const int factor : {1, 2, 3}) {
    sessions.emplace_back([&, factor] {
      Floats input(300);
      std::iota(input.begin(), input.end(), 0.0F);
      Floats expected = input;
      for (float& value : expected) value *= static_cast<float>(factor * factor * factor);
      M::ExecutionContext own(shared);
      const M::Argument arguments[] = {tensor(input), factor};
      for (int i = 0; i < 50; ++i) {
        ASSERT_EQ(values(own.invoke(shared.function("cube"), arguments).at(0)), expected);
      }
    });
  }
}

TEST_F(GraphRT, IsNotFooledByALibraryThatTheHostLoadedFromAClosedDescriptor) {
  const M::Buffer module = bytecode();
  const std::string_view magic = "\177ELF";
  const std::uint8_t* elf = std::ranges::search(module.bytes(), magic).data();
  std::string decoy(elf, module.bytes().data() + module.size());
  decoy.replace(decoy.find("test_scale"), 4, "fake");
  const int file = memfd_create("decoy", 0);
  ASSERT_EQ(write(file, decoy.data(), decoy.size()), std::ssize(decoy));
  void* library = dlopen(Mln::message("/proc/self/fd/{}", file).c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  close(file);

  program = M::Program(module, device, options());
  context = M::ExecutionContext(program);
  EXPECT_THAT(values(call("cube", {tensor({1}), 2})), ElementsAre(8));
  dlclose(library);
}

TEST(Bytecode, IsRefusedWhenCutShort) {
  const M::Buffer whole = bytecode();
  const std::string_view zip_directory = "PK\1\2";
  const auto needed =
      std::ranges::search(whole.bytes(), zip_directory).data() - whole.bytes().data();
  for (std::ptrdiff_t size = 0; size < needed - 64; size += 7) {
    const std::vector cut(whole.bytes().begin(), whole.bytes().begin() + size);
    ASSERT_THAT([&] { M::verify_bytecode(cut); }, Raises("E3300")) << size;
  }
}

TEST(Bytecode, IsAcceptedOrRefusedWhenCorrupted) {
  const M::Buffer whole = bytecode();
  const std::string_view magic = "\177ELF";
  const auto tables = std::ranges::search(whole.bytes(), magic).data() - whole.bytes().data();
  std::mt19937 random(1);
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::vector damaged(whole.bytes().begin(), whole.bytes().end());
    for (int i = 0; i <= round % 3; ++i) damaged[random() % tables] = random();
    try {
      M::verify_bytecode(damaged);
    } catch (const Mln::Diagnostic& failure) {
      ASSERT_THAT(failure.number(), testing::AnyOf(3300U, 3301U, 3302U));
      ++refused;
    }
  }
  // The rest hit names, debug information and operands whose new value is as valid as the old.
  EXPECT_GT(refused, kRounds / 3);
}

}  // namespace
