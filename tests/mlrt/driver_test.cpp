// What every driver must do. Dispatches need compiled code, and are tested in tests/graphrt.

#include <mlrt/driver.hpp>

#include <pthread.h>

#include <thread>

#include "support/diagnostics.hpp"

namespace {

using Bytes = std::vector<std::uint8_t>;
using testing::ElementsAre;
using Testing::Raises;

Bytes contents(const M::Buffer& buffer) {
  Bytes bytes(buffer.size());
  buffer.read(0, bytes);
  return bytes;
}

class Driver : public testing::TestWithParam<std::string> {
 protected:
  M::Buffer zeros(std::size_t size) { return device->allocate(size, M::MemoryKind::Zeroed); }

  /// Submits `commands`, and waits for them on a timeline of their own.
  void run(const std::vector<M::BufferRange>& table = {},
           const M::Cancellation* cancellation = nullptr) {
    const auto timeline = device->create_timeline();
    const M::TimePoint done{timeline.get(), 1};
    queue->submit({{}, commands.get(), table, {&done, 1}, cancellation});
    timeline->wait(1);
  }

  std::shared_ptr<M::Device> device = M::DriverRegistry().open(GetParam());
  std::unique_ptr<M::CommandBuffer> commands = device->create_command_buffer();
  std::unique_ptr<M::Queue> queue = device->create_queue();
};

INSTANTIATE_TEST_SUITE_P(Cpu, Driver, testing::Values("local-sync://", "local-task://"));

TEST_P(Driver, RunsCommandsInTheOrderOfTheirBarriers) {
  const M::Buffer a = zeros(8);
  const M::Buffer b = zeros(8);
  commands->fill({&a, 2, 6}, 0xFFFF0201, 2);
  commands->barrier();
  commands->update(Bytes{7, 8, 9}, {&a, 3});
  commands->barrier();
  commands->copy({&a, 1, 7}, {&b, 0, 7});
  commands->finish();
  run();
  EXPECT_THAT(contents(b), ElementsAre(0, 1, 7, 8, 9, 1, 2, 0));
}

TEST_P(Driver, TransfersLargeBuffersWhole) {
  Bytes expected(400'003);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = i % 251;
  const M::Buffer a = zeros(expected.size());
  const M::Buffer b = zeros(expected.size());
  commands->update(expected, {&a});
  commands->barrier();
  commands->copy({&a}, {&b});
  commands->barrier();
  commands->fill({&a}, 5, 1);
  commands->finish();
  run();
  EXPECT_TRUE(contents(b) == expected);
  EXPECT_TRUE(contents(a) == Bytes(expected.size(), 5));
}

TEST_P(Driver, ReplaysARecordingOnOtherBuffers) {
  commands->fill({.offset = 1, .length = 2, .slot = 1}, 6, 1);
  commands->finish();
  const M::Buffer a = zeros(4);
  const M::Buffer b = zeros(4);
  run({{}, {&a}});
  run({{}, {&b, 1}});
  EXPECT_THAT(contents(a), ElementsAre(0, 6, 6, 0));
  EXPECT_THAT(contents(b), ElementsAre(0, 0, 6, 6));
  EXPECT_THAT([&] { run({{&a}}); }, Raises("E3430", "slot 1"));
  EXPECT_THAT([&] { run({{}, {&a, 2}}); }, Raises("E3430", "outside"));
}

TEST_P(Driver, RefusesCommandsThatWouldFault) {
  const M::Buffer small = zeros(4);
  const M::Buffer large = zeros(8);
  const M::Buffer constant = M::Buffer::wrap_read_only(small.bytes(), nullptr);
  EXPECT_THAT([&] { commands->fill({&small, 5}, 0, 1); }, Raises("E3430", "outside"));
  EXPECT_THAT([&] { commands->fill({&small}, 0, 3); }, Raises("E3430", "pattern"));
  EXPECT_THAT([&] { commands->fill({&constant}, 0, 1); }, Raises("E3512"));
  commands->copy({&small}, {&large});
  EXPECT_THAT([&] { run(); }, Raises("E3430", "before it was finished"));
  commands->finish();
  EXPECT_THAT([&] { run(); }, Raises("E3430", "differ in length"));
}

TEST_P(Driver, WaitsForAnotherThreadsSignal) {
  const M::Buffer source = zeros(1);
  const M::Buffer target = zeros(1);
  const auto timeline = device->create_timeline();
  commands->copy({&source}, {&target});
  commands->finish();
  const std::jthread producer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    source.write(0, Bytes{3});
    timeline->signal(1);
  });
  const M::TimePoint produced{timeline.get(), 1};
  const M::TimePoint copied{timeline.get(), 2};
  queue->submit({{&produced, 1}, commands.get(), {}, {&copied, 1}});
  timeline->wait(2);
  EXPECT_THAT(contents(target), ElementsAre(3));
}

TEST_P(Driver, AFailureSkipsTheWorkThatWaitsForIt) {
  const M::Buffer target = zeros(1);
  commands->fill({&target}, 1, 1);
  commands->finish();
  const auto first = device->create_timeline();
  const auto second = device->create_timeline();
  first->fail(Mln::diagnostic({1, "broken"}));
  const M::TimePoint wait{first.get(), 1};
  const M::TimePoint signal{second.get(), 1};
  queue->submit({{&wait, 1}, commands.get(), {}, {&signal, 1}});
  EXPECT_THAT([&] { second->wait(1); }, Raises("E1", "broken"));

  M::Cancellation cancellation;
  cancellation.request();
  EXPECT_THAT([&] { run({}, &cancellation); }, Raises("E3500"));
  EXPECT_THAT(contents(target), ElementsAre(0));
  run();
  EXPECT_THAT(contents(target), ElementsAre(1));
}

TEST_P(Driver, RefusesCodeThatItCannotLoad) {
  for (const char* format : {"embedded-elf-x86_64", "embedded-elf-arm_64", "vulkan-spirv-fb"}) {
    EXPECT_THAT([&] { return device->load_executable(format, Bytes(200), {}, {}); },
                Raises("E3410"));
  }
}

TEST_P(Driver, RefusesACallerWhoseStackIsTooSmall) {
  if (std::string_view(SANITIZERS) == "thread") GTEST_SKIP() << "the sanitizer enlarges stacks";
  commands->finish();
  std::function<void()> body = [&] { EXPECT_THAT([&] { run(); }, Raises("E3422")); };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  const auto enter = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, enter, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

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

}  // namespace
