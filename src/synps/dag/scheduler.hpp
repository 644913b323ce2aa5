#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace Synps {

/// Runs each task after those that it needs. A running task may add more, so the graph can follow
/// what earlier tasks find out. A task can only need earlier ones, so there are no cycles.
class Scheduler {
 public:
  using TaskId = std::size_t;

  /// Of the tasks that are ready, the lowest `rank` starts first, then the first added.
  TaskId add(int rank, const std::vector<TaskId>& needs, std::function<void()> work);

  /// Runs all tasks, `jobs` at a time. If one throws, no other starts, those that are running
  /// finish, and the first exception is rethrown.
  void run(unsigned jobs);

 private:
  struct Task {
    int rank;
    std::function<void()> work;
    std::size_t unmet = 0;
    bool is_done = false;
    std::vector<TaskId> dependents{};
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::set<std::pair<int, TaskId>> ready_;
  std::size_t unfinished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace Synps
