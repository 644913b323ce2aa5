// What a phase of a plan costs beyond its work.

#include <atomic>

#include <benchmark/benchmark.h>

#include <asyncrt/thread_pool.hpp>

namespace {

/// One index for each thread, and none may finish before all have started. Without that, the
/// caller would steal the empty work before a worker saw it, and nothing would cross a core.
void barrier(benchmark::State& state) {
  M::ThreadPool pool;
  const auto threads = static_cast<std::uint32_t>(pool.thread_count());
  alignas(128) std::atomic<std::uint64_t> arrived = 0;
  std::uint64_t everyone = 0;
  for ([[maybe_unused]] const auto round : state) {
    everyone += threads;
    pool.parallel_for(threads, [&arrived, everyone](std::uint32_t, std::uint32_t, std::size_t) {
      for (++arrived; arrived.load(std::memory_order_relaxed) < everyone;) {
      }
    });
  }
  state.counters["threads"] = threads;
}
BENCHMARK(barrier)->UseRealTime();

/// Indices that do nothing: the cost of claiming and stealing them.
void empty_tiles(benchmark::State& state) {
  M::ThreadPool pool;
  for ([[maybe_unused]] const auto round : state) {
    pool.parallel_for(state.range(), [](std::uint32_t, std::uint32_t, std::size_t) {});
  }
}
BENCHMARK(empty_tiles)->Arg(2)->Arg(36)->Arg(3072)->UseRealTime();

}  // namespace

BENCHMARK_MAIN();
