#include "synps/dag/scheduler.hpp"

#include <thread>

namespace Synps {

Scheduler::TaskId Scheduler::add(int rank, const std::vector<TaskId>& needs,
                                 std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  const TaskId id = tasks_.size();
  Task& task = tasks_.emplace_back(Task{rank, std::move(work)});
  for (const TaskId need : needs) {
    if (tasks_[need].is_done) continue;
    tasks_[need].dependents.push_back(id);
    ++task.unmet;
  }
  if (task.unmet == 0) ready_.emplace(rank, id);
  ++unfinished_;
  changed_.notify_all();
  return id;
}

void Scheduler::run(unsigned jobs) {
  {
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < jobs; ++i) helpers.emplace_back([this] { serve(); });
    serve();
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return failure_ || unfinished_ == 0 || !ready_.empty(); });
    if (failure_ || unfinished_ == 0) return;
    Task& task = tasks_[ready_.extract(ready_.begin()).value().second];
    lock.unlock();
    std::exception_ptr failure;
    try {
      task.work();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    task.is_done = true;
    --unfinished_;
    for (const TaskId id : task.dependents) {
      if (--tasks_[id].unmet == 0) ready_.emplace(tasks_[id].rank, id);
    }
    changed_.notify_all();
  }
}

}  // namespace Synps
