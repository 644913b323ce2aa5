// Queues and timelines, on every driver.

#include <pthread.h>

#include <thread>

#include "driver/rig.hpp"

namespace Testing {
namespace {

using testing::ElementsAre;

using Queues = OnDevice;
INSTANTIATE_TEST_SUITE_P(, Queues, kAllDevices, device_name);

TEST_P(Queues, WaitsForAnotherThreadsSignal) {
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

TEST_P(Queues, AFailureSkipsTheWorkThatWaitsForIt) {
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

TEST_P(Queues, RefusesACallerWhoseStackIsTooSmall) {
  if (backend() != "local") GTEST_SKIP() << "only the CPU runs graphs on the caller's stack";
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

TEST_P(Queues, RunSubmissionsInTheirOrderWithNoWaitBetween) {
  const M::Buffer value = holding(Words{0});
  const M::Buffer other = zeros(4);
  affine({.slot = 0}, {.slot = 1}, {1, 1, 1}, 2, 1);
  commands->finish();
  const auto timeline = device->create_timeline();
  for (std::uint64_t step = 1; step <= 20; ++step) {
    // Neither the table nor its Buffer objects outlive the call.
    const std::array<M::Buffer, 2> buffers{value, other};
    const std::array<M::BufferRange, 2> table{{{&buffers[1 - step % 2]}, {&buffers[step % 2]}}};
    const M::TimePoint done{timeline.get(), step};
    queue->submit({{}, commands.get(), table, {&done, step == 20 ? 1U : 0U}});
  }
  timeline->wait(20);
  EXPECT_THAT(contents<Words>(value), ElementsAre((1 << 20) - 1));
}

TEST_P(Queues, ATimelineRisesWhileItIsOnlyPolled) {
  const M::Buffer target = zeros(1 << 20);
  commands->fill({&target}, 1, 1);
  commands->finish();
  const auto timeline = device->create_timeline();
  const M::TimePoint done{timeline.get(), 7};
  queue->submit({{}, commands.get(), {}, {&done, 1}});
  while (timeline->value() == 0) std::this_thread::yield();
  EXPECT_EQ(timeline->value(), 7);
  EXPECT_THAT(contents(target.slice(target.size() - 1, 1)), ElementsAre(1));
}

TEST_P(Queues, TheirDestructorWaitsForTheWork) {
  const M::Buffer target = holding(Bytes(1 << 20), M::MemoryKind::HostVisible);
  commands->fill({&target}, 1, 1);
  commands->finish();
  queue->submit({.commands = commands.get()});
  queue.reset();
  EXPECT_EQ(target.bytes().back(), 1);
}

TEST_P(Queues, TakeTurnsWithTheCpuOnHostVisibleMemory) {
  Rig cpu;
  cpu.open("local-sync://");
  const M::Buffer shared = holding(Words(32, 1), M::MemoryKind::HostVisible).slice(64, 64);
  ASSERT_TRUE(device->can_bind(shared) && cpu.device->can_bind(shared));
  affine({&shared, 0, 4}, {&shared, 16, 4}, {1, 1, 1}, 3, 0);
  cpu.affine({&shared, 16, 4}, {&shared, 0, 4}, {1, 1, 1}, 1, 1);
  commands->finish();
  cpu.commands->finish();
  const auto ours = device->create_timeline();
  const auto theirs = cpu.device->create_timeline();
  for (std::uint64_t turn = 1; turn <= 3; ++turn) {
    // Each signals a timeline of the other's.
    const M::TimePoint ready{ours.get(), turn - 1}, passed{theirs.get(), turn},
        back{ours.get(), turn};
    queue->submit({{&ready, 1}, commands.get(), {}, {&passed, 1}});
    cpu.queue->submit({{&passed, 1}, cpu.commands.get(), {}, {&back, 1}});
  }
  ours->wait(3);
  EXPECT_EQ(contents<Words>(shared)[0], 40);
}

TEST_P(Queues, OfOneDeviceWorkOnSeveralThreads) {
  const auto work = [&](std::uint32_t bias) {
    Rig own{device, load("kernels"), device->create_command_buffer(), device->create_queue()};
    for (std::uint32_t round = 0; round < 10; ++round) {
      const M::Buffer input = own.holding(counting(50, round));
      const M::Buffer output = own.zeros(input.size());
      own.affine({&input}, {&output}, {50, 1, 1}, 1, bias);
      own.flush();
      EXPECT_EQ(contents<Words>(output), counting(50, round + bias));
    }
  };
  const std::jthread first(work, 100), second(work, 200), third(work, 300);
}

using GpuQueues = OnDevice;
INSTANTIATE_TEST_SUITE_P(, GpuQueues, kGpus, device_name);

TEST_P(GpuQueues, DoNotBlockTheCallerForAWait) {
  const M::Buffer target = zeros(1);
  commands->fill({&target}, 1, 1);
  commands->finish();
  const auto timeline = device->create_timeline();
  const M::TimePoint go{timeline.get(), 1}, done{timeline.get(), 2};
  queue->submit({{&go, 1}, commands.get(), {}, {&done, 1}});
  EXPECT_THAT(contents(target), ElementsAre(0));
  timeline->signal(1);
  timeline->wait(2);
  EXPECT_THAT(contents(target), ElementsAre(1));
}

}  // namespace
}  // namespace Testing
