#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <latch>
#include <thread>

#include <asyncrt/async_value.hpp>
#include <asyncrt/thread_pool.hpp>

#include "asyncrt/cpu_quota.hpp"
#include "support/diagnostics.hpp"
#include "support/temporary_folder.hpp"

namespace {

using namespace std::chrono_literals;
using Testing::Raises;

constexpr Mln::Error kBroken{1, "broken"};

/// The counters are plain, so that ThreadSanitizer checks the ordering around the loop too.
bool visits_each_index_once(M::ThreadPool& pool, std::uint32_t count) {
  std::vector<int> visits(count);
  pool.parallel_for(count, [&](std::uint32_t begin, std::uint32_t end, std::size_t) {
    for (; begin != end; ++begin) ++visits[begin];
  });
  return std::ranges::count(visits, 1) == count;
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  for (const std::size_t threads : {1, 2, 5}) {
    M::ThreadPool pool(threads);
    for (std::uint32_t round = 0; round < 3000; ++round) {
      ASSERT_TRUE(visits_each_index_once(pool, round % 70)) << threads << " " << round;
    }
  }
}

TEST(ParallelFor, CoversTheLargestCount) {
  M::ThreadPool pool(3);
  std::atomic<std::uint64_t> total = 0;
  pool.parallel_for(UINT32_MAX, [&](auto begin, auto end, std::size_t) { total += end - begin; });
  EXPECT_EQ(total, UINT32_MAX);
}

TEST(ParallelFor, WakesSleepingWorkersAndStartsEachAtItsOwnShare) {
  M::ThreadPool pool(3);
  std::this_thread::sleep_for(20ms);
  std::vector<int> first_index(3, -1);
  std::latch all_started(3);
  pool.parallel_for(300, [&](std::uint32_t begin, std::uint32_t, std::size_t thread) {
    if (first_index[thread] >= 0) return;
    first_index[thread] = static_cast<int>(begin);
    all_started.arrive_and_wait();
  });
  EXPECT_THAT(first_index, testing::ElementsAre(0, 100, 200));
}

TEST(ParallelFor, DoesNotWaitForAWorkerThatIsBusy) {
  std::latch started(1);
  std::latch may_finish(1);
  M::ThreadPool pool(2);
  pool.enqueue([&] {
    started.count_down();
    may_finish.wait();
  });
  started.wait();
  EXPECT_TRUE(visits_each_index_once(pool, 100));
  may_finish.count_down();
}

TEST(ParallelFor, ServesSeveralCallersAtOnce) {
  M::ThreadPool pool(3);
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (std::uint32_t caller = 0; caller < 3; ++caller) {
    callers.emplace_back([&pool, caller] {
      for (int i = 0; i < 2000; ++i) ASSERT_TRUE(visits_each_index_once(pool, 40 + caller));
    });
  }
}

TEST(ParallelFor, Nests) {
  M::ThreadPool pool(3);
  pool.parallel_for(20, [&](std::uint32_t, std::uint32_t, std::size_t) {
    EXPECT_TRUE(visits_each_index_once(pool, 30));
  });
}

TEST(ThreadPool, FinishesItsTasksBeforeItGoes) {
  std::atomic<int> done = 0;
  for (int round = 0; round < 20; ++round) {
    M::ThreadPool pool(1 + round % 3);
    for (int task = 0; task < 10; ++task) pool.enqueue([&] { ++done; });
  }
  EXPECT_EQ(done, 200);
}

TEST(ThreadPool, WorksAndEndsInTheChildOfAFork) {
  auto pool = std::make_unique<M::ThreadPool>(3);
  ASSERT_TRUE(visits_each_index_once(*pool, 100));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool works =
        visits_each_index_once(*pool, 100) && M::async(*pool, [] { return true; }).get();
    pool.reset();
    _exit(works ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ThreadPool, RefusesAnAbsurdSize) {
  EXPECT_THAT([] { const M::ThreadPool pool(100'000); }, Raises("E3501", "the limit is 1024"));
}

TEST(ThreadPool, FollowsAffinity) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(M::ThreadPool().thread_count(), 1);
  }).join();
}

class CpuQuota : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }
  auto quota() { return M::cgroup_cpu_quota(folder / "self", folder.path()); }

  Testing::TemporaryFolder folder;
};

TEST_F(CpuQuota, IsTheTightestOfAGroupAndItsAncestors) {
  write("self", "0::/pod/app\n");
  write("pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("cpu.max", "800000 100000\n");
  EXPECT_EQ(quota(), 8);
  write("pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, IsReadFromVersionOneToo) {
  write("self", "5:cpuset:/other\n4:cpu,cpuacct:/docker/app\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(quota(), 1);
}

TEST(AsyncValue, DeliversAResultAlongAChain) {
  M::ThreadPool pool(2);
  std::this_thread::sleep_for(5ms);
  const auto text =
      M::async(pool, [] { return 6; }).then([](int six) { return six * 7; }).then([](int answer) {
        return std::to_string(answer);
      });
  EXPECT_EQ(text.get(), "42");
}

TEST(AsyncValue, AChainMayBeLongerThanTheStack) {
  constexpr int kLinks = 100'000;
  const auto chain_from = [](M::AsyncValue<int> value) {
    for (int i = 0; i < kLinks; ++i) value = value.then([](int count) { return count + 1; });
    return value;
  };
  M::Promise<int> promise;
  const auto first = chain_from(promise.value());
  promise.set(0);
  EXPECT_EQ(first.get(), kLinks);

  auto dropped = std::make_unique<M::Promise<int>>();
  const auto second = chain_from(dropped->value());
  dropped.reset();
  EXPECT_THAT([&] { return second.get(); }, Raises("E3502"));
}

TEST(AsyncValue, AnErrorSkipsWhatDependsOnIt) {
  M::Promise<int> promise;
  bool has_run = false;
  const auto next = promise.value().then([&](int) { return has_run = true; });
  EXPECT_FALSE(next.is_ready());
  promise.fail(Mln::diagnostic(kBroken));
  promise.set(1);
  EXPECT_THAT([&] { return next.get(); }, Raises("E1", "broken"));
  EXPECT_FALSE(has_run);
}

TEST(AsyncValue, HoldsWhatItsTaskThrew) {
  M::ThreadPool pool(2);
  const auto value = M::async(pool, []() -> int { Mln::raise(kBroken); });
  EXPECT_THAT([&] { return value.get(); }, Raises("E1", "broken"));
}

TEST(AsyncValue, FailsWhenItsPromiseIsDropped) {
  const auto value = M::Promise<int>().value();
  EXPECT_THAT([&] { return value.get(); }, Raises("E3502"));
}

TEST(AsyncValue, ACancelledTaskDoesNotStart) {
  M::Cancellation cancellation;
  cancellation.request();
  M::ThreadPool pool(2);
  const auto value = M::async(pool, [] { return 1; }, &cancellation);
  EXPECT_THAT([&] { return value.get(); }, Raises("E3500"));
}

}  // namespace
