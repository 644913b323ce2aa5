#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace M {

/// How many threads this process can run at once: its CPU affinity, capped by its cgroup's quota.
[[nodiscard]] std::size_t available_concurrency();

/// Worker threads for parallel loops and for tasks. Any number of threads may use a pool at once.
///
/// Workers poll for half a millisecond after their last work, and then sleep. In the child of a
/// `fork` the pool has no workers: it runs new work on the calling thread, and can be destroyed.
class ThreadPool {
 public:
  static constexpr std::size_t kMaxThreads = 1024;

  /// `threads` includes the calling thread, so 1 starts no worker; 0 is `available_concurrency()`.
  ///
  /// Throws Diagnostic E3501 above `kMaxThreads`, or if the system refuses a thread.
  explicit ThreadPool(std::size_t threads = 0);

  /// Finishes the tasks that were enqueued. A task must not destroy its own pool.
  ~ThreadPool();

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] std::size_t thread_count() const;

  /// Calls `body(begin, end, thread)` on disjoint ranges that cover `[0, count)`, and returns when
  /// all are done. Allocates nothing. `body` must not throw.
  ///
  /// `thread` is 0 on the calling thread, and otherwise names a worker, below `thread_count()`.
  /// Each thread walks one contiguous share upwards, then takes from the ends of the others'.
  /// The workers serve one loop at a time: another proceeds on its own thread until they are free.
  template <typename Body>
  void parallel_for(std::uint32_t count, const Body& body) {
    run_loop(count, &body,
             [](const void* erased, std::uint32_t begin, std::uint32_t end,
                std::size_t thread) noexcept {
               (*static_cast<const Body*>(erased))(begin, end, thread);
             });
  }

  /// Runs `task` on a worker, or right away if there is none. `task` must not throw: see `async`.
  void enqueue(std::function<void()> task);

 private:
  using RangeFunction = void (*)(const void* body, std::uint32_t begin, std::uint32_t end,
                                 std::size_t thread) noexcept;
  void run_loop(std::uint32_t count, const void* body, RangeFunction function);

  class Workers;
  std::unique_ptr<Workers> workers_;
};

}  // namespace M
