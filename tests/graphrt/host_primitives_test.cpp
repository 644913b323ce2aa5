#include <mlrt/host_primitive.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <map>
#include <set>
#include <stdexcept>
#include <thread>

#include <mlrt/driver.hpp>
#include <mlrt/graphrt.hpp>

#include "base/mapped_file.hpp"
#include "support/diagnostics.hpp"

namespace {

using In = M::Input<float>;
using Out = M::Output<float>;
using Row = std::vector<float>;
using testing::ElementsAre;
using Testing::Raises;

template <typename T = float>
std::vector<T> read_back(const M::Tensor& tensor) {
  std::vector<T> values(tensor.buffer().size() / sizeof(T));
  tensor.buffer().read(0, {reinterpret_cast<std::uint8_t*>(values.data()), tensor.buffer().size()});
  return values;
}

M::Tensor row_of(const Row& values) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(values.data()), 4 * values.size());
  return {M::Buffer::copy_of(bytes), Mln::DType::Float32, {std::ssize(values)}};
}

void add_one(In x, Out y) {
  std::ranges::transform(x, y.begin(), [](float value) { return value + 1; });
}

/// An asynchronous primitive that the test ends.
struct Held {
  M::AsyncValue<M::Done> start(M::HostCall given, In input, Out output) {
    call = given;
    x = input;
    y = output;
    started.count_down();
    return promise.value();
  }
  void finish() {
    add_one(*x, *y);
    promise.set({});
  }

  std::optional<M::HostCall> call;
  std::optional<In> x;
  std::optional<Out> y;
  std::latch started{1};
  M::Promise<M::Done> promise;
};

// A primitive that waits for one which never starts hangs its test: no clock decides.
class HostPrimitives : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const M::DriverRegistry drivers;
    if (std::ranges::count(drivers.devices(), GetParam(), &M::DeviceInfo::driver) == 0) {
      GTEST_SKIP() << "there is no `" << GetParam() << "` device";
    }
    device = drivers.open(GetParam());
    for (const char* name : {"first", "second", "third", "blocking"}) set(name, add_one);
    set("mixed", [](M::HostCall) {});
  }

  void set(const std::string& name, auto function, std::shared_ptr<M::ThreadPool> pool = nullptr) {
    primitives[name] = M::host_primitive("test." + name, function, std::move(pool));
  }

  /// Only its first call is held.
  void hold(const std::string& name) {
    set(name, [this](M::HostCall call, In x, Out y) {
      if (!held.call) return held.start(call, x, y);
      return M::async(inline_pool, [=] { return add_one(x, y), M::Done{}; });
    });
  }

  void load() {
    M::ProgramOptions options;
    for (const auto& [name, primitive] : primitives) options.primitives.push_back(primitive);
    const std::string target = GetParam().starts_with("local") ? "local" : GetParam();
    const Mln::MappedFile file(Mln::message("{}/host_primitives_{}.vmfb", MODULES_FOLDER, target));
    program.emplace(M::Buffer::copy_of(file.bytes()), device, options);
    context.emplace(*program);
  }

  std::vector<M::Tensor> invoke(std::string_view name, const std::vector<M::Argument>& arguments) {
    if (!context) load();
    return context->invoke(program->function(name), arguments, &cancellation);
  }

  Row branches() { return read_back(invoke("branches", {row_of({1, 2, 3, 4})}).at(0)); }
  /// x + 1 + (2x + 1)^2 + 1
  const Row expected{12, 29, 54, 87};

  Held held;
  M::ThreadPool inline_pool{1};
  M::Cancellation cancellation;
  std::map<std::string, M::HostPrimitive> primitives;
  std::shared_ptr<M::Device> device;
  std::optional<M::Program> program;
  std::optional<M::ExecutionContext> context;
};

TEST_P(HostPrimitives, RunBetweenDispatches) {
  EXPECT_EQ(branches(), expected);
  EXPECT_EQ(branches(), expected);
  EXPECT_THAT(read_back(invoke("blocks", {row_of({1, 2, 3, 4})}).at(0)),
              ElementsAre(9, 25, 49, 81));
}

TEST_P(HostPrimitives, TakeScalarsAndGiveSeveralResults) {
  set("mixed", [](In x, std::int32_t i, Out y, std::int64_t wide, float f,
                  const M::Output<std::int32_t>& table) {
    std::ranges::transform(x, y.begin(), [&](float value) { return value * f; });
    std::ranges::fill(table, i);
    table[0] = static_cast<std::int32_t>(wide / 1000);
    table[1] = static_cast<std::int32_t>(10 * table.shape()[0] + table.shape()[1]);
  });
  for (const Row& x : {Row{2, 4, 6}, Row{}}) {
    const auto results = invoke("mixes", {row_of(x), -7, 0.5F});
    EXPECT_EQ(read_back(results[0]), x.empty() ? Row{} : (Row{1, 2, 3}));
    EXPECT_THAT(read_back<std::int32_t>(results[1]), ElementsAre(-5000000, 23, -7, -7, -7, -7));
  }
}

TEST_P(HostPrimitives, AWholeBranchRunsWhileAnotherIsPending) {
  hold("first");
  set("third", [this](In x, Out y) {
    add_one(x, y);
    held.finish();
  });
  EXPECT_EQ(branches(), expected);
}

TEST_P(HostPrimitives, SynchronousOnesOverlapOnAPool) {
  const auto pool = std::make_shared<M::ThreadPool>(2);
  std::latch both(2);
  const auto meet = [&](In x, Out y) {
    both.arrive_and_wait();
    add_one(x, y);
  };
  set("first", meet, pool);
  set("second", meet, pool);
  EXPECT_EQ(branches(), expected);
}

TEST_P(HostPrimitives, AnInputIsNotOverwrittenWhileOneReadsIt) {
  hold("first");
  set("second", [this](In x, Out y) {
    add_one(x, y);
    held.finish();
  });
  const auto results = invoke("overwrites", {row_of({1, 2, 3, 4})});
  EXPECT_THAT(read_back(results[0]), ElementsAre(3, 5, 7, 9));
  EXPECT_THAT(read_back(results[1]), ElementsAre(1, 1, 7, 9));
}

TEST_P(HostPrimitives, ALongLoopReusesItsMemory) {
  M::ThreadPool pool(2);
  std::set<const float*> outputs;
  set("first", [&](In x, Out y) {
    outputs.insert(y.data());
    return M::async(pool, [=] { return add_one(x, y), M::Done{}; });
  });
  EXPECT_THAT(read_back(invoke("repeats", {row_of({0, 1, 2, 3}), 500}).at(0)),
              ElementsAre(500, 1001, 1502, 2003));
  // Elsewhere the primitive sees copies.
  if (GetParam().starts_with("local")) {
    EXPECT_LT(outputs.size(), 100U);
  }
}

TEST_P(HostPrimitives, AFailureSkipsWhatDependsOnIt) {
  std::function<void()> trouble;
  int later = 0;
  M::ThreadPool pool(2);
  const auto work = [&](In x, Out y) {
    if (trouble) trouble();
    add_one(x, y);
    return M::Done{};
  };
  set("third", [&](In x, Out y) { ++later, add_one(x, y); });
  for (const bool is_async : {false, true}) {
    set("second", [&](In x, Out y) { work(x, y); });
    if (is_async)
      set("second", [&](In x, Out y) { return M::async(pool, [=] { return work(x, y); }); });
    load();
    later = 0;
    trouble = [] { throw std::out_of_range("no luck"); };
    EXPECT_THAT([&] { branches(); }, Raises("E3330", "no luck\n --> host primitive `test.second`"));
    trouble = [] { throw 7; };
    EXPECT_THAT([&] { branches(); }, Raises("E3330", "not a `std::exception`"));
    trouble = [] { Mln::raise(Mln::Error{"mine", 12, "my own"}); };
    EXPECT_THAT([&] { branches(); }, Raises("E12", "my own"));
    EXPECT_EQ(later, 0);
    trouble = nullptr;
    EXPECT_EQ(branches(), expected);
  }
}

TEST_P(HostPrimitives, ADroppedPromiseIsAnError) {
  set("first", [](In, Out) { return M::Promise<M::Done>().value(); });
  EXPECT_THAT([&] { branches(); }, Raises("E3502", "`test.first`"));
}

TEST_P(HostPrimitives, CancellingSkipsWhatDependsOnOne) {
  std::atomic<int> later = 0;
  hold("second");
  set("third", [&](In x, Out y) { ++later, add_one(x, y); });
  const std::jthread canceller([&] {
    held.started.wait();
    cancellation.request();
  });
  EXPECT_THAT([&] { branches(); }, Raises("E3500"));
  cancellation.reset();
  EXPECT_TRUE(held.call->is_cancelled());

  // Its input and its output are temporaries, which other calls must leave alone.
  std::ranges::fill(*held.y, -1);
  EXPECT_THAT(read_back(invoke("branches", {row_of({0, 0, 0, 0})}).at(0)), testing::Each(3));
  EXPECT_THAT(*held.x, ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(*held.y, testing::Each(-1));
  held.finish();
  EXPECT_EQ(later, 1);
  EXPECT_EQ(branches(), expected);
}

TEST_P(HostPrimitives, AnArgumentOutlivesAFailedCallUntilThePrimitiveEnds) {
  hold("first");
  set("second", [](In, Out) { throw std::runtime_error("no luck"); });
  auto owner = std::make_shared<M::Tensor>(row_of({1, 2, 3, 4}));
  const std::weak_ptr<M::Tensor> watch = owner;
  const auto fail = [&] {
    const auto bytes = owner->buffer().mutable_bytes();
    const M::Buffer wrapped = M::Buffer::wrap(bytes, std::move(owner));
    invoke("branches", {M::Tensor(wrapped, Mln::DType::Float32, {4})});
  };
  EXPECT_THAT(fail, Raises("E3330"));
  EXPECT_EQ(watch.expired(), !GetParam().starts_with("local")) << "a GPU has its own copy";
  EXPECT_THAT(*held.x, ElementsAre(1, 2, 3, 4));

  auto closing = std::async(std::launch::async, [&] { context.reset(); });
  // However slow the machine, this holds if the destructor waits.
  EXPECT_EQ(closing.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  held.finish();
  closing.get();
  EXPECT_TRUE(watch.expired());
}

TEST_P(HostPrimitives, TheChildOfAForkDoesNotWaitForThoseOfItsParent) {
  if (GetParam() == "vulkan") GTEST_SKIP() << "a GPU does not survive `fork`";
  hold("first");
  bool fails = true;
  set("second", [&](In x, Out y) {
    if (std::exchange(fails, false)) throw std::runtime_error("no luck");
    add_one(x, y);
  });
  EXPECT_THAT([&] { branches(); }, Raises("E3330"));
  for (const bool calls : {false, true}) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const bool works = !calls || branches() == expected;
      context.reset();
      program.reset();
      // As when a provider's instance drops the work that it had queued.
      held.promise.fail(Mln::diagnostic(M::kCancelled));
      _exit(works ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  held.finish();
}

TEST_P(HostPrimitives, CanBeCFunctions) {
  const M::CHostFunction run = [](const mlrt_host_call* call, void* error) {
    add_one(In(call->inputs[0]), Out(call->outputs[0]));
    return *static_cast<const char**>(error);
  };
  const M::CAsyncHostFunction start = [](const mlrt_host_call* call, void* error,
                                         mlrt_completion completion) {
    add_one(In(call->inputs[0]), Out(call->outputs[0]));
    completion.finish(completion.target, *static_cast<const char**>(error));
  };
  const char* errors[2] = {};
  primitives["first"] = M::c_host_primitive("test.first", {1, 1}, run, static_cast<void*>(errors));
  primitives["third"] =
      M::c_host_primitive("test.third", {1, 1}, start, static_cast<void*>(errors + 1));
  for (const char*& error : errors) {
    error = "no luck";
    EXPECT_THAT([&] { branches(); }, Raises("E3330", "no luck"));
    error = nullptr;
    EXPECT_EQ(branches(), expected);
  }
}

TEST_P(HostPrimitives, AreCheckedAgainstTheGraph) {
  set("first", [](M::Input<std::int32_t>, Out) {});
  EXPECT_THAT([&] { branches(); },
              Raises("E3331", "input 0 is f32[4], and the primitive takes a tensor of i32"));
  set("first", [](float, Out) {});
  load();
  EXPECT_THAT([&] { branches(); }, Raises("E3331", "takes a scalar of f32"));
  set("first", [](In, In, In, Out) {});
  load();
  EXPECT_THAT([&] { branches(); }, Raises("E3332", "1 inputs and 1 outputs"));
  set("first", [](In, Out, Out) {});
  EXPECT_THAT([&] { load(); }, Raises("E3332", "`test.first`, which takes 1 and 2"));

  primitives.erase("first");
  EXPECT_THAT([&] { load(); }, Raises("E3302", "`test.first`"));
  for (const char* name : {"first", "hal.first", "test.", "test.second"}) {
    primitives["first"] = M::host_primitive(name, add_one);
    EXPECT_THAT([&] { load(); }, Raises("E3333", name));
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, HostPrimitives,
                         testing::Values("local-task", "local-sync", "vulkan"));

}  // namespace
